/** DDP (RFC 5041): the headers of tagged and untagged segments. */
package org.itapi.iwarp.ddp;
