//! Serves the page's files, and joins its socket to the engine.

use std::sync::{Arc, mpsc};
use std::{io, net};

use axum::Router;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Path, Request, State};
use axum::http::{HeaderName, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::protocol::{Command, Reply};
use crate::{assets, guard};

/// The page loads nothing from elsewhere, runs no inline script, and passes its address to nobody.
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

pub struct Door {
    pub token: String,
    pub engine: mpsc::Sender<Arrival>,
}

pub enum Arrival {
    /// A tab has opened, and takes the place of any other.
    Page(Page),
    Command(Command),
}

/// The way to a tab. Dropping it closes the socket.
pub struct Page(UnboundedSender<Message>);

impl Page {
    pub fn send(&self, reply: &Reply) {
        let text = serde_json::to_string(reply).expect("a reply is plain data");
        _ = self.0.send(Message::text(text));
    }

    pub fn send_pixels(&self, packed: Vec<u8>) {
        _ = self.0.send(Message::binary(packed));
    }
}

/// Does all that can fail, and gives the rest of the work, for a thread of its own.
pub fn prepare(listener: net::TcpListener, door: Door) -> io::Result<impl FnOnce() + Send> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let (home, door) = (format!("/{}/", door.token), Arc::new(door));
    let router = Router::new()
        .route(&format!("{home}socket"), get(socket))
        .route(&format!("{home}{{name}}"), get(async |Path(name): Path<String>| asset(&name)))
        .route(&home, get(async || asset("index.html")))
        .route(home.trim_end_matches('/'), get(Redirect::temporary(&home)))
        .layer(middleware::from_fn_with_state(door.clone(), admit))
        .with_state(door);
    // A frame is two small writes, and the second must not wait for the first's receipt.
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    Ok(move || _ = runtime.block_on(axum::serve(listener, router).into_future()))
}

async fn admit(State(door): State<Arc<Door>>, request: Request, next: Next) -> Response {
    match guard::check(&door.token, request.uri().path(), request.headers()) {
        Ok(()) => (HEADERS, next.run(request).await).into_response(),
        Err(reason) => (StatusCode::FORBIDDEN, HEADERS, reason).into_response(),
    }
}

fn asset(name: &str) -> Response {
    match assets::find(name) {
        Some((kind, text)) => ([(header::CONTENT_TYPE, kind)], text).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn socket(State(door): State<Arc<Door>>, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(async move |socket| _ = converse(socket, &door).await)
}

/// Ends when either side has gone, or at a message that is no command.
async fn converse(mut socket: WebSocket, door: &Door) -> Option<()> {
    let (sender, mut replies) = unbounded_channel();
    door.engine.send(Arrival::Page(Page(sender))).ok()?;
    loop {
        tokio::select! {
            reply = replies.recv() => socket.send(reply?).await.ok()?,
            message = socket.recv() => {
                let Message::Text(text) = message?.ok()? else { continue };
                let command: Command = serde_json::from_str(&text).ok()?;
                door.engine.send(Arrival::Command(command)).ok()?;
            }
        }
    }
}
