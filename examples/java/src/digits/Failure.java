package digits;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Locale;

/** Something wrong with what the user gave, said in full by its message. */
final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  Failure(String format, Object... values) {
    super(String.format(Locale.ROOT, format, values));
  }

  /** Returns the cause alone, where Java's message would be the path. */
  static String causeOf(IOException e) {
    if (e instanceof NoSuchFileException) {
      return "No such file or directory";
    } else if (e instanceof AccessDeniedException) {
      return "Permission denied";
    } else if (e instanceof FileSystemException) {
      return ((FileSystemException) e).getReason();
    }
    return e.getMessage();
  }
}
