//! The messages that have come and wait their turn.
//!
//! A thread reads ahead, so that a burst of keystrokes is checked once, and a request that has been
//! overtaken is not worked on.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read};
use std::sync::mpsc::{self, Receiver};

use lsp_server::Notification;

use crate::wire::{Incoming, read};

pub struct Inbox {
    receiver: Receiver<io::Result<Incoming>>,
    waiting: VecDeque<io::Result<Incoming>>,
}

impl Inbox {
    pub fn new(input: impl Read + Send + 'static) -> Inbox {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut input = BufReader::new(input);
            while let Some(message) = read(&mut input).transpose() {
                let is_last = message.is_err();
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
    pub fn next(&mut self) -> Option<io::Result<Incoming>> {
        self.waiting.pop_front().or_else(|| self.receiver.recv().ok())
    }

    /// The notifications of this kind that are waiting.
    pub fn later(&mut self, method: &str) -> impl Iterator<Item = &Notification> {
        self.waiting.extend(self.receiver.try_iter());
        self.waiting.iter().filter_map(move |message| match message {
            Ok(Incoming::Notification(it)) if it.method == method => Some(it),
            _ => None,
        })
    }
}
