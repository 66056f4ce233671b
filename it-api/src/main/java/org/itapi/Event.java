package org.itapi;

/** What a dispatcher delivers. Switch on the type, with a default, to tell the events of an aggregate apart. */
public interface Event {}
