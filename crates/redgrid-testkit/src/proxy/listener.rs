//! The thread that accepts connections.

use std::io;
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use socket2::{Domain, Socket, Type};

use super::link::Link;
use super::plan::Plan;
use crate::wait::until;

const BACKLOG: i32 = 1024;

/// Only a server whose backlog is full takes any time to connect to.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Listens until it is dropped.
pub(super) struct Listener {
    addr: SocketAddr,
    socket: Arc<Socket>,
    closing: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Listener {
    pub(super) fn open(addr: SocketAddr, plan: &Arc<Mutex<Plan>>) -> io::Result<Self> {
        let socket = Arc::new(Socket::new(Domain::IPV4, Type::STREAM, None)?);
        socket.set_reuse_address(true)?;
        // A child that is being spawned can hold a copy of the previous listener for a moment.
        until(&format!("{addr} is free"), || match socket.bind(&addr.into()) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => Ok(false),
            bound => bound.map(|()| true),
        })?;
        socket.listen(BACKLOG)?;
        let closing = Arc::new(AtomicBool::new(false));
        let thread = thread::spawn({
            let (socket, closing, plan) = (Arc::clone(&socket), Arc::clone(&closing), Arc::clone(plan));
            move || {
                loop {
                    match socket.accept() {
                        _ if closing.load(Ordering::SeqCst) => return,
                        Ok((client, _)) => admit(client.into(), &plan),
                        // Out of file descriptors, which another test may give back.
                        Err(_) => thread::sleep(Duration::from_millis(10)),
                    }
                }
            }
        });
        Ok(Self { addr, socket, closing, thread: Some(thread) })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.closing.store(true, Ordering::SeqCst);
        // This wakes `accept` on Linux. On macOS it fails, and a connection has to.
        if self.socket.shutdown(Shutdown::Both).is_err() {
            let _ = TcpStream::connect(self.addr);
        }
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn admit(client: TcpStream, shared: &Arc<Mutex<Plan>>) {
    let mut plan = shared.lock();
    let server = (!plan.silent).then(|| TcpStream::connect_timeout(&plan.upstream, CONNECT_TIMEOUT));
    let link = Arc::new(Link::default());
    plan.add(&link);
    match server.transpose() {
        Ok(server) => link.start(client, server, shared),
        Err(_) => link.update(|state| state.close()),
    }
}
