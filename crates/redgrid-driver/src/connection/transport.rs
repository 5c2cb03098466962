use std::io;
use std::mem::MaybeUninit;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use crate::settings::{Address, Tls};
use crate::{Error, ErrorKind, Result};

/// A byte stream to a server.
pub(crate) trait Transport: AsyncRead + AsyncWrite + Send + Unpin {
    fn socket(&self) -> SockRef<'_>;

    /// Asks the system, not the runtime, whether the peer has closed the stream or sent something.
    fn has_news(&self) -> bool {
        let peeked = self.socket().peek(&mut [MaybeUninit::uninit()]);
        !peeked.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }
}

impl Transport for TcpStream {
    fn socket(&self) -> SockRef<'_> {
        self.into()
    }
}

#[cfg(unix)]
impl Transport for tokio::net::UnixStream {
    fn socket(&self) -> SockRef<'_> {
        self.into()
    }
}

/// Opens streams.
pub(crate) struct Connector {
    #[cfg(feature = "tls")]
    tls: Option<super::tls::Encryptor>,
}

impl Connector {
    #[cfg(feature = "tls")]
    pub fn new(tls: Option<&Tls>) -> Result<Self> {
        Ok(Self { tls: tls.map(super::tls::Encryptor::new).transpose()? })
    }

    #[cfg(not(feature = "tls"))]
    pub fn new(tls: Option<&Tls>) -> Result<Self> {
        tls.map_or(Ok(Self {}), |_| Err(Error::new(ErrorKind::Config, "TLS needs redgrid's `tls` feature")))
    }

    /// Resolves the name anew each time.
    pub async fn connect(&self, address: &Address) -> Result<Box<dyn Transport>> {
        let failed = |error| Error::new(ErrorKind::Connection, format!("cannot connect: {error}"));
        match address {
            Address::Tcp { host, port } => {
                let stream = connect_tcp(host, *port).await.map_err(failed)?;
                #[cfg(feature = "tls")]
                if let Some(tls) = &self.tls {
                    return tls.wrap(stream, host).await;
                }
                Ok(Box::new(stream))
            }
            #[cfg(unix)]
            Address::Unix(path) => Ok(Box::new(tokio::net::UnixStream::connect(path).await.map_err(failed)?)),
            #[cfg(not(unix))]
            Address::Unix(_) => Err(Error::new(ErrorKind::Config, "this system has no Unix sockets")),
        }
    }
}

async fn connect_tcp(host: &str, port: u16) -> io::Result<TcpStream> {
    let stream = TcpStream::connect((host, port)).await?;
    stream.set_nodelay(true)?;
    let probe = Duration::from_secs(15);
    stream.socket().set_tcp_keepalive(&TcpKeepalive::new().with_time(probe).with_interval(probe))?;
    Ok(stream)
}

pub(crate) fn broken(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Connection, format!("the connection broke: {error}"))
}
