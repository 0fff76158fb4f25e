package org.tensorweft;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;
import org.junit.internal.TextListener;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.Result;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Runs a Class or a Class#method of this package, and writes the JUnit XML that Bazel asks for. */
final class XmlRunner extends RunListener {
  /** Each case's failure, or null. */
  private final Map<Description, String> cases = new LinkedHashMap<>();

  public static void main(String[] arguments) throws Exception {
    String[] name = arguments[0].split("#");
    Class<?> type = Class.forName(XmlRunner.class.getPackageName() + "." + name[0]);
    XmlRunner report = new XmlRunner();
    JUnitCore core = new JUnitCore();
    core.addListener(new TextListener(System.out));
    core.addListener(report);
    Result result =
        core.run(name.length > 1 ? Request.method(type, name[1]) : Request.aClass(type));
    String file = System.getenv("XML_OUTPUT_FILE");
    if (file != null) {
      report.write(Path.of(file));
    }
    System.exit(result.wasSuccessful() && result.getRunCount() > 0 ? 0 : 1);
  }

  @Override
  public void testStarted(Description test) {
    cases.put(test, null);
  }

  @Override
  public void testFailure(Failure failure) {
    cases.put(failure.getDescription(), failure.getTrace().replaceAll("[^ -~\n]", " "));
  }

  private void write(Path file) throws IOException, XMLStreamException {
    try (Writer out = Files.newBufferedWriter(file)) {
      XMLStreamWriter xml = XMLOutputFactory.newFactory().createXMLStreamWriter(out);
      xml.writeStartElement("testsuites");
      xml.writeStartElement("testsuite");
      for (Map.Entry<Description, String> test : cases.entrySet()) {
        xml.writeStartElement("testcase");
        xml.writeAttribute("classname", test.getKey().getClassName());
        xml.writeAttribute("name", String.valueOf(test.getKey().getMethodName()));
        if (test.getValue() != null) {
          xml.writeStartElement("failure");
          xml.writeCharacters(test.getValue());
          xml.writeEndElement();
        }
        xml.writeEndElement();
      }
      xml.writeEndDocument();
      xml.close();
    }
  }
}
