package org.itapi.spi;

/** A region whose memory comes from a posted link. Offsets in later requests count from the start of that memory. */
public interface LinkableRegion extends Region, Linkable {}
