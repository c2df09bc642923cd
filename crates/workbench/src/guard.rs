//! Who may come in. The page edits files and runs code, so only the user's own tab may reach it.
//!
//! The token keeps out the host's other users. The check of `Host` stops a site that has pointed
//! its own name at this address, and that of `Origin` any other site's scripts.

use std::io;

use axum::http::{HeaderMap, header};

/// 128 random bits, in hexadecimal.
pub fn token() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// Gives the reason for a refusal.
pub fn check(token: &str, path: &str, headers: &HeaderMap) -> Result<(), &'static str> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // The port is free, since a tunnel may have changed it.
    if !matches!(host.split(':').next(), Some("127.0.0.1" | "localhost")) {
        return Err("The workbench answers only as 127.0.0.1 or localhost.");
    }
    // A browser leaves the origin out when it fetches a page, but never when it opens a socket.
    let is_own = match headers.get(header::ORIGIN) {
        Some(origin) => *origin == format!("http://{host}"),
        None => !headers.contains_key(header::UPGRADE),
    };
    if !is_own {
        return Err("The workbench answers only its own page.");
    }
    if !is_same(path.split('/').nth(1).unwrap_or_default(), token) {
        return Err("Use the whole address that `tenon open` printed.");
    }
    Ok(())
}

/// Takes the same time wherever the first difference lies.
fn is_same(given: &str, secret: &str) -> bool {
    let differences = given.bytes().zip(secret.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
    given.len() == secret.len() && differences == 0
}
