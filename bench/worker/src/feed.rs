//! Keeps a subscriber supplied with messages, at next to no cost to its process.

use std::io::Write;
use std::net::TcpStream;

use anyhow::Result;

use crate::Caller;

/// Bytes published in one go. Several such bursts are kept ahead of the subscriber.
const BURST_BYTES: usize = 128 << 10;
const MAX_BURST: usize = 1024;
const BURSTS_AHEAD: usize = 16;

/// Publishes the caller's value on the channel named by its key. The server does the repeating, so that it
/// rather than the subscriber's core pays for publishing.
pub struct Feed {
    server: TcpStream,
    request: Vec<u8>,
    burst: usize,
    until_next: usize,
}

impl Feed {
    /// Start it once the subscription is confirmed.
    pub fn start(address: &str, me: &Caller) -> Result<Self> {
        let burst = (BURST_BYTES / me.value.len()).clamp(1, MAX_BURST);
        let script = "for _ = 1, ARGV[1] do redis.call('PUBLISH', ARGV[2], ARGV[3]) end";
        let request = format!("EVAL \"{script}\" 0 {burst} {} {}\r\n", me.key, me.value).into_bytes();
        let mut server = TcpStream::connect(address)?;
        server.set_nodelay(true)?;
        server.write_all(&[b"CLIENT REPLY OFF\r\n".to_vec(), request.repeat(BURSTS_AHEAD)].concat())?;
        Ok(Self { server, request, burst, until_next: burst })
    }

    /// Call it for each message that arrives.
    #[inline]
    pub fn received(&mut self) -> Result<()> {
        self.until_next -= 1;
        if self.until_next == 0 {
            self.until_next = self.burst;
            self.server.write_all(&self.request)?;
        }
        Ok(())
    }
}
