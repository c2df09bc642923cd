//! The messages that have come and wait their turn.
//!
//! A thread reads ahead, so that a burst of keystrokes is checked once, and a request that has been
//! overtaken is not worked on.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver};

use lsp_server::{Message, Notification};

const MAX_MESSAGE_BYTES: u64 = 1 << 30;

pub struct Inbox {
    receiver: Receiver<io::Result<Message>>,
    waiting: VecDeque<io::Result<Message>>,
}

impl Inbox {
    pub fn new(input: impl Read + Send + 'static) -> Inbox {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut input = BufReader::new(input);
            while let Some(message) = read(&mut input).transpose() {
                let is_last = message.as_ref().is_err_and(|it| it.kind() != ErrorKind::InvalidData);
                if sender.send(message).is_err() || is_last {
                    break;
                }
            }
        });
        Inbox { receiver, waiting: VecDeque::new() }
    }

    pub fn is_empty(&mut self) -> bool {
        self.waiting.extend(self.receiver.try_iter());
        self.waiting.is_empty()
    }

    /// Waits for a message. There is none once the editor has gone.
    pub fn next(&mut self) -> Option<io::Result<Message>> {
        self.waiting.pop_front().or_else(|| self.receiver.recv().ok())
    }

    /// The notifications of this kind that are waiting.
    pub fn later(&mut self, method: &str) -> impl Iterator<Item = &Notification> {
        self.waiting.extend(self.receiver.try_iter());
        self.waiting.iter().filter_map(move |message| match message {
            Ok(Message::Notification(it)) if it.method == method => Some(it),
            _ => None,
        })
    }
}

/// The library makes room for a message before it reads any, so the length is looked at first.
fn read(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let header = input.fill_buf()?.strip_prefix(b"Content-Length: ").unwrap_or_default();
    let digits = header.iter().map_while(|&digit| char::from(digit).to_digit(10));
    let length =
        digits.fold(0u64, |sum, digit| sum.saturating_mul(10).saturating_add(digit.into()));
    if length > MAX_MESSAGE_BYTES {
        return Err(io::Error::other("a message is longer than 1 GiB"));
    }
    Message::read(input)
}
