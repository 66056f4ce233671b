/**
 * The runtime between the API and the SPI. Not exported.
 *
 * <p>Locks are taken in this order: a pending request's monitor, an endpoint's lock, a shared queue's lock or a link's
 * monitor, a dispatcher's monitor. Application code runs under none of them.
 */
package org.itapi.runtime;
