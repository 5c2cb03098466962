//! Where the servers are and how to use them.
