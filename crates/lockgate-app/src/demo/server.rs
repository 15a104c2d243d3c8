//! The demo's web server, so that the demo needs nothing installed. It has one page, on loopback.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::{fs, thread};

/// lockgate's first argument when it is to play this part.
pub(super) const WORD: &str = "--demo-server";

/// Serves until it is ended, if `arguments` ask for that. Gives the exit code if it cannot.
pub fn main(arguments: &[OsString]) -> Option<u8> {
    let [word, page, port] = arguments else { return None };
    let serve = || {
        let (page, listener) = (fs::read(page)?, TcpListener::bind(format!("127.0.0.1:{}", port.display()))?);
        // A browser opens connections that it never uses.
        thread::scope(|scope| listener.incoming().flatten().for_each(|it| _ = scope.spawn(|| answer(it, &page))));
        io::Result::Ok(())
    };
    (word == WORD).then(|| serve().is_err().into())
}

fn answer(mut connection: TcpStream, page: &[u8]) -> io::Result<()> {
    BufReader::new(&connection).lines().map_while(Result::ok).find(String::is_empty);
    connection.write_all(&[b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n", page].concat())
}
