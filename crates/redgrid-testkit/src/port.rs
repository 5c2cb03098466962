//! Loopback ports that stay reserved while nothing listens on them.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use socket2::{Domain, Socket, Type};

/// Below the ports that Linux and macOS give to outgoing connections, even with [`BUS_OFFSET`] added.
const RANGE: Range<u16> = 12_000..22_000;

/// Redis 6.2 always puts the cluster bus this far above the client port.
const BUS_OFFSET: u16 = 10_000;

/// Counts up, so that a client left over from one test does not find the next test's server at its address.
static NEXT: LazyLock<AtomicUsize> = LazyLock::new(|| fastrand::usize(..RANGE.len()).into());

/// A TCP port and its cluster bus port.
///
/// The claim is the UDP port of the same number: it excludes other processes too, and ends with this one.
#[derive(Debug)]
pub(crate) struct Port {
    number: u16,
    _claim: UdpSocket,
}

impl Port {
    pub(crate) fn reserve() -> io::Result<Self> {
        for _ in RANGE {
            let offset = NEXT.fetch_add(1, Ordering::Relaxed) % RANGE.len();
            match Self::claim(RANGE.start + offset as u16) {
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
                claimed => return claimed,
            }
        }
        Err(io::Error::new(io::ErrorKind::AddrInUse, format!("no loopback port in {RANGE:?} is free")))
    }

    fn claim(number: u16) -> io::Result<Self> {
        let claim = UdpSocket::bind(loopback(number))?;
        for port in [number, number + BUS_OFFSET] {
            // It never listens, so a copy in a child that another thread is spawning keeps no server out.
            let probe = Socket::new(Domain::IPV4, Type::STREAM, None)?;
            probe.set_reuse_address(true)?;
            probe.bind(&loopback(port).into())?;
        }
        Ok(Self { number, _claim: claim })
    }

    pub(crate) fn number(&self) -> u16 {
        self.number
    }

    pub(crate) fn bus(&self) -> SocketAddr {
        loopback(self.number + BUS_OFFSET)
    }

    pub(crate) fn addr(&self) -> SocketAddr {
        loopback(self.number)
    }
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}
