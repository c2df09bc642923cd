//! The messages between the page and the engine, as JSON. `page/protocol.d.ts` is their other half.
//!
//! Lines count from 0, and columns in UTF-16 units, as the page's strings do. A number that a
//! machine holds travels as text, because JavaScript's have only 53 bits.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use crate::build::Outline;
use crate::document::{Splice, Standing};
use crate::examples::Example;
use crate::explanations::Explained;
use crate::panes::{Frame, View};
use crate::stages::{Choice, Stage};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Command {
    OpenExample {
        index: usize,
    },
    /// A file goes by its name among those of the program. No name is taken for a path.
    File {
        file: String,
        change: Change,
    },
    Machine {
        action: Action,
    },
    Explain {
        file: String,
        line: usize,
    },
    Stages {
        wanted: Vec<Choice>,
    },
    Optimise {
        #[serde(rename = "isOn")]
        is_on: bool,
    },
    /// In steps a second, or else unthrottled.
    Speed {
        speed: Option<NonZeroU32>,
    },
    View {
        view: View,
    },
    /// The page has drawn the last frame, and can take another.
    Ready,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    Edit(Splice),
    Save,
    /// Settles a conflict with a change on disk.
    Keep(Side),
    ToggleBreakpoint(usize),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Move(Move),
    Set(Target, String),
    Input(String),
    EndInput,
    /// The key that is down now, if any is.
    Key(Option<String>),
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Side {
    Page,
    Disk,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Move {
    Run,
    Pause,
    Step,
    StepOver,
    StepBack,
    Reset,
}

/// A register or some cells, as a frame gave them.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Target {
    Register { register: usize },
    Part { part: usize },
    Memory { space: usize, address: String, count: u32 },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Reply<'a> {
    /// The first message. There are examples if no file was named.
    Welcome {
        examples: &'a [Example],
    },
    /// The program's files. `edits` says how many of the page's edits these two have seen.
    Files {
        edits: u64,
        files: Vec<Standing<'a>>,
    },
    Build {
        edits: u64,
        outline: Outline<'a>,
    },
    Frame {
        frame: &'a Frame,
    },
    Encodings {
        file: &'a str,
        line: usize,
        encodings: Vec<Explained>,
    },
    /// Each that was wanted, by its name.
    Stages {
        stages: Vec<(&'static str, Option<Stage>)>,
    },
    /// A command has failed.
    Refusal {
        message: &'a str,
    },
    /// Another tab has taken over.
    Replaced,
}
