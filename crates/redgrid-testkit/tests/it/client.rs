//! Just enough of a client to watch what the proxy does.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use redgrid_testkit::PATIENCE;

pub struct Client(pub BufReader<TcpStream>);

/// Commands whose words are separated by spaces, as RESP.
pub fn encode(commands: &[&str]) -> Vec<u8> {
    let mut encoded = String::new();
    for command in commands {
        encoded += &format!("*{}\r\n", command.split(' ').count());
        encoded.extend(command.split(' ').map(|word| format!("${}\r\n{word}\r\n", word.len())));
    }
    encoded.into_bytes()
}

impl Client {
    /// Connects without waiting for an answer.
    pub fn dial(addr: SocketAddr) -> Self {
        let stream = TcpStream::connect(addr).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }

    pub fn connect(addr: SocketAddr) -> Self {
        let mut client = Self::dial(addr);
        assert_eq!(client.call("PING"), "+PONG");
        client
    }

    pub fn send(&mut self, commands: &[&str]) {
        self.0.get_mut().write_all(&encode(commands)).unwrap();
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.trim_end().into()
    }

    pub fn call(&mut self, command: &str) -> String {
        self.send(&[command]);
        self.line()
    }

    /// Whether the connection ends with nothing more to read.
    pub fn is_cut(&mut self) -> bool {
        match self.0.read(&mut [0]) {
            Ok(length) => length == 0,
            Err(error) => error.kind() == ErrorKind::ConnectionReset,
        }
    }

    /// Whether the connection stays open and says nothing for a while.
    pub fn is_silent(&mut self) -> bool {
        self.0.get_ref().set_read_timeout(Some(Duration::from_millis(100))).unwrap();
        let silent = self.0.fill_buf().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        self.0.get_ref().set_read_timeout(Some(PATIENCE)).unwrap();
        silent
    }
}
