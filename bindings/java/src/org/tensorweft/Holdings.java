package org.tensorweft;

/** The resources that a scope owns, as a list that any of them can leave at once. */
final class Holdings {
  private final String noun;
  private Resource newest;
  private volatile boolean closed;

  Holdings(String noun) {
    this.noun = noun;
  }

  void checkOpen() {
    if (closed) {
      throw Errors.closed(noun);
    }
  }

  /** Takes a resource from whichever scope has it. If this one is closed, closes it and throws. */
  void add(Resource resource) {
    boolean added;
    // Two scopes that take it at once must not both link it.
    synchronized (resource) {
      Holdings former = resource.holder;
      if (former != null) {
        former.remove(resource);
      }
      added = link(resource);
    }
    if (!added) {
      resource.close();
      throw Errors.closed(noun);
    }
  }

  /** Returns whether it was here. */
  synchronized boolean remove(Resource resource) {
    if (resource.holder != this) {
      return false;
    }
    if (resource.older != null) {
      resource.older.newer = resource.newer;
    }
    if (resource.newer != null) {
      resource.newer.older = resource.older;
    } else {
      newest = resource.older;
    }
    resource.older = null;
    resource.newer = null;
    resource.holder = null;
    return true;
  }

  /** Closes the newest first, and outside the lock. */
  void close() {
    closed = true;
    for (Resource next = pop(); next != null; next = pop()) {
      next.close();
    }
  }

  private synchronized boolean link(Resource resource) {
    if (closed) {
      return false;
    }
    resource.older = newest;
    if (newest != null) {
      newest.newer = resource;
    }
    newest = resource;
    resource.holder = this;
    return true;
  }

  private synchronized Resource pop() {
    Resource last = newest;
    if (last != null) {
      remove(last);
    }
    return last;
  }
}
