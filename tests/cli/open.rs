//! The workbench's server, and whom it lets in. The page is tested in a browser, by
//! `crates/workbench/browser`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use crate::sandbox::{Sandbox, TENON};

const UPGRADE: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
                       Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

struct Server {
    process: Child,
    host: String,
    token: String,
    sandbox: Sandbox,
}

impl Server {
    fn start() -> Server {
        let sandbox = Sandbox::with(&[("a.sic", "P START 0\n RSUB\n END\n")]);
        let mut process = (Command::new(TENON).args(["open", "a.sic", "--no-browser"]))
            .current_dir(sandbox.path(""))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let address =
            BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let [_, _, host, token, ""] = address.split('/').collect::<Vec<_>>()[..] else {
            panic!("{address}")
        };
        Server { process, host: host.into(), token: token.into(), sandbox }
    }

    /// The head of the answer. In `path` and `headers`, TOKEN and HOST stand for the right ones.
    fn get(&self, path: &str, headers: &str) -> String {
        let request = format!("GET {path} HTTP/1.1\r\n{headers}\r\n");
        let request = request.replace("TOKEN", &self.token).replace("HOST", &self.host);
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let lines = BufReader::new(stream).lines().map(Result::unwrap);
        lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    fn answers(&self, status: &str, path: &str, headers: &str) {
        assert_eq!(self.get(path, headers).split(' ').nth(1), Some(status), "{path}\n{headers}");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
fn the_address_is_on_loopback_and_has_a_fresh_token() {
    let (one, other) = (Server::start(), Server::start());
    assert!(one.host.starts_with("127.0.0.1:"), "{}", one.host);
    assert!(one.token.len() == 32 && one.token != other.token);
    one.answers("403", &format!("/{}/", other.token), "Host: HOST\r\n");
}

#[test]
fn nothing_is_served_without_the_token() {
    let server = Server::start();
    let short = format!("/{}/", &server.token[..31]);
    for path in ["/", "/main.js", "//TOKEN/", "/TOKEN0/", "/?TOKEN", &short] {
        server.answers("403", path, "Host: HOST\r\n");
    }
    server.answers("403", "/socket", &format!("Host: HOST\r\nOrigin: http://HOST\r\n{UPGRADE}"));
    server.answers("200", "/TOKEN/", "Host: HOST\r\n");
    server.answers("307", "/TOKEN", "Host: HOST\r\n");
}

#[test]
fn another_host_name_is_refused() {
    let server = Server::start();
    for host in ["Host: example.test\r\n", "Host: localhost.example.test\r\n", ""] {
        server.answers("403", "/TOKEN/", host);
    }
    server.answers("200", "/TOKEN/main.js", "Host: localhost:8000\r\n");
}

#[test]
fn only_its_own_page_gets_a_socket() {
    let server = Server::start();
    let origins = ["http://example.test", "http://127.0.0.1:1", "https://HOST", "null"];
    for origin in origins.map(|it| format!("Origin: {it}\r\n")).into_iter().chain([String::new()]) {
        server.answers("403", "/TOKEN/socket", &format!("Host: HOST\r\n{origin}{UPGRADE}"));
    }
    server.answers("403", "/TOKEN/", "Host: HOST\r\nOrigin: http://example.test\r\n");
    let own = format!("Host: HOST\r\nOrigin: http://HOST\r\n{UPGRADE}");
    server.answers("101", "/TOKEN/socket", &own);
}

#[test]
fn no_path_leads_to_a_file() {
    let server = Server::start();
    for path in ["/TOKEN/a.sic", "/TOKEN/../a.sic", "/TOKEN/..%2Fa.sic"] {
        server.answers("404", path, "Host: HOST\r\n");
    }
    let head = server.get("/TOKEN/", "Host: HOST\r\n");
    assert!(head.contains("content-security-policy: default-src 'self';"), "{head}");
    assert!(head.contains("referrer-policy: no-referrer"), "{head}");
}

#[test]
fn what_cannot_be_opened_is_an_error() {
    let server = Server::start();
    let (sandbox, port) = (&server.sandbox, server.host.split_once(':').unwrap().1);
    let open = |words: &str| sandbox.run(&format!("tenon open --no-browser {words}"));
    open("b.sic").says(1, &["cannot read b.sic"]);
    open(".").says(1, &["not a plain file"]);
    open(&format!("a.sic --port {port}")).says(1, &[&format!("cannot listen on port {port}")]);
    std::fs::write(sandbox.path("large.s"), vec![b'\n'; (16 << 20) + 1]).unwrap();
    open("large.s").says(1, &["16 MiB at most"]);
}
