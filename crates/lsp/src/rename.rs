//! Renaming across a project. The driver judges one program at a time. A file may be part of
//! several, so each place that is to change brings in every program that reads it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::rc::Rc;

use lsp_server::ErrorCode;
use serde_json::{Value, json};
use tenon_driver::editor::{Language, Place};

use crate::diagnostics::needs_preprocessor;
use crate::documents::{Key, read};
use crate::neighbours::Search;
use crate::requests::{Answer, Failure, Question, lacks};
use crate::workspace::{Program, Workspace};

/// Each program, and its places that change.
type Plan = Vec<(Rc<Program>, Vec<Place>)>;

struct FileEdits {
    uri: String,
    /// A file that is not open has none.
    version: Option<Value>,
    /// By offset.
    edits: BTreeMap<usize, Value>,
}

fn refusal(reason: String) -> Failure {
    Failure(ErrorCode::RequestFailed, format!("cannot rename: {reason}"))
}

pub fn prepare(question: Question) -> Answer {
    check_preprocessor(question.program).map_err(refusal)?;
    let range = question.program.analysis.renamable(question.number, question.offset()?);
    Ok(question.ruler().range(&range.map_err(refusal)?))
}

pub fn rename(question: Question) -> Answer {
    let offset = question.offset()?;
    let Question { params, client, workspace, program, file, number, .. } = question;
    check_preprocessor(program).map_err(refusal)?;
    let range = program.analysis.renamable(number, offset).map_err(refusal)?;
    let marks = String::from_utf8_lossy(program.analysis.marks_before(number, offset));
    let new = params["newName"].as_str().ok_or_else(|| lacks("a new name"))?;
    let new = new.strip_prefix(&*marks).unwrap_or(new);

    let plan = plan(workspace, program, (number, range.start)).map_err(refusal)?;
    if program.analysis.is_shared(number, offset) {
        check_strangers(workspace, &plan, &file.text[range]).map_err(refusal)?;
    }
    for (program, places) in &plan {
        program.analysis.try_rename(places, new, &mut workspace.view(program)).map_err(refusal)?;
    }
    let files = edits(workspace, &plan, new).map_err(refusal)?.into_values();
    Ok(if client.takes_versioned_edits {
        let change = |FileEdits { uri, version, edits }| {
            let edits = Value::from_iter(edits.into_values());
            json!({"textDocument": {"uri": uri, "version": version}, "edits": edits})
        };
        Value::from_iter([("documentChanges", Value::from_iter(files.map(change)))])
    } else {
        let changes = files.map(|file| (file.uri, Value::from_iter(file.edits.into_values())));
        Value::from_iter([("changes", Value::from_iter(changes))])
    })
}

/// A place that several programs read is changed once.
fn edits<'a>(
    workspace: &Workspace,
    plan: &'a Plan,
    new: &str,
) -> Result<BTreeMap<&'a Key, FileEdits>, String> {
    let mut files = BTreeMap::new();
    for (program, places) in plan {
        for place @ Place { file, range } in places {
            let known = workspace.uri(program, file).zip(program.key_of(file));
            let (uri, key) = known.ok_or_else(|| format!("{} is no file", file.name))?;
            let before = file.text[..range.start].rsplit(|byte| b"\r\n".contains(byte)).next();
            if str::from_utf8(before.unwrap_or_default()).is_err() {
                return Err(format!("{place} is not UTF-8, so its columns are not certain"));
            }
            let version = workspace.documents.get(key).map(|document| document.version.clone());
            let edit = json!({"range": workspace.range(program, place), "newText": new});
            let of_file =
                files.entry(key).or_insert(FileEdits { uri, version, edits: BTreeMap::new() });
            of_file.edits.insert(range.start, edit);
        }
    }
    Ok(files)
}

/// Spreads from one place until every program that reads a changed place agrees on them all.
fn plan(
    workspace: &mut Workspace,
    first: &Rc<Program>,
    seed: (usize, usize),
) -> Result<Plan, String> {
    let mut plan = vec![(first.clone(), first.analysis.places_to_rename(&[seed])?)];
    let (mut changed, mut searched) = (BTreeSet::new(), BTreeSet::new());
    loop {
        let known = changed.len();
        for (program, places) in plan.clone() {
            for place in &places {
                let Some((path, key)) = program.whereabouts(&place.file) else { continue };
                changed.insert((key.clone(), place.range.start));
                if searched.insert(key.clone()) {
                    let mut others = workspace.programs_with(path, key);
                    others.retain(|other| plan.iter().all(|(known, _)| known.path != other.path));
                    plan.extend(others.into_iter().map(|other| (other, Vec::new())));
                }
            }
        }
        if changed.len() == known {
            return Ok(plan);
        }
        for (program, places) in &mut plan {
            check_preprocessor(program)?;
            *places = program.analysis.places_to_rename(&seeds(program, &changed))?;
        }
    }
}

fn seeds(program: &Program, changed: &BTreeSet<(Key, usize)>) -> Vec<(usize, usize)> {
    let files = program.analysis.index().into_iter().flat_map(|index| index.files()).enumerate();
    let keys = files.filter_map(|(number, file)| Some((number, program.key_of(file)?)));
    keys.flat_map(|(number, key)| {
        changed.range((key.clone(), 0)..(key.clone(), usize::MAX)).map(move |it| (number, it.1))
    })
    .collect()
}

/// The lines of cpp may use any name, and the assembler takes them for comments.
fn check_preprocessor(program: &Program) -> Result<(), String> {
    let Some(file) = program.analysis.sources.files().iter().find(|it| needs_preprocessor(it))
    else {
        return Ok(());
    };
    let name = Path::new(&file.name).file_name().unwrap_or_default().display();
    Err(format!("{name} needs the C preprocessor, so the result could not be checked"))
}

/// Refuses if a file that none of the programs reads may use the name all the same.
fn check_strangers(workspace: &mut Workspace, plan: &Plan, name: &[u8]) -> Result<(), String> {
    let (first, _) = &plan[0];
    let neighbours = workspace.neighbours(&first.path, Search::ByContent);
    if neighbours.is_partial {
        return Err("the project has too many files to search".into());
    }
    let keys = neighbours.files.iter().map(|file| &file.key);
    let members: HashSet<_> = keys.filter(|key| plan.iter().any(|(it, _)| it.reads(key))).collect();
    let changed = members.iter().copied().filter(|key| changes(plan, key)).collect();
    let (conditional, near) = (neighbours.below(&members), neighbours.around(&changed));
    let unresolved = neighbours.around(&neighbours.unresolved());
    for stranger in neighbours.files.iter().filter(|file| !members.contains(&file.key)) {
        let Ok(text) = read(&workspace.documents, &stranger.key) else { continue };
        let is_script = stranger.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("tst"));
        let is_module = || {
            let program = workspace.passing(&stranger.path, Some(Language::Rules));
            program
                .analysis
                .index()
                .is_some_and(|it| it.language == Language::Rules && it.lacks(name))
        };
        let why = match first.analysis.language() {
            _ if !has_word(&text, name) => continue,
            _ if is_script && may_load(&text, plan) => "a test script",
            _ if conditional.contains(&stranger.key) => {
                "which is included only under some condition"
            }
            _ if near.contains(&stranger.key) => "which may include the definition",
            Some(Language::Gnu | Language::Nasm | Language::Rules)
                if unresolved.contains(&stranger.key) =>
            {
                "whose program has an include that could not be followed"
            }
            Some(Language::Rules)
                if !is_script && !neighbours.is_included(stranger) && is_module() =>
            {
                "which may be linked with this"
            }
            _ => continue,
        };
        let (name, file) =
            (String::from_utf8_lossy(name), stranger.path.file_name().unwrap_or_default());
        return Err(format!("{name} is also in {}, {why}", file.display()));
    }
    Ok(())
}

/// Whether a test script names one of the programs, or loads whatever is in its folder.
fn may_load(script: &[u8], plan: &Plan) -> bool {
    plan.iter().any(|(program, _)| has_word(script, stem(&program.path)))
        || script.windows(5).any(|it| it == b"load;" || it == b"load,")
}

fn changes(plan: &Plan, key: &Key) -> bool {
    plan.iter()
        .any(|(program, places)| places.iter().any(|it| program.key_of(&it.file) == Some(key)))
}

fn stem(path: &Path) -> &[u8] {
    path.file_stem().unwrap_or_default().as_encoded_bytes()
}

fn has_word(text: &[u8], word: &[u8]) -> bool {
    let is_apart =
        |at: usize| text.get(at).is_none_or(|c| !c.is_ascii_alphanumeric() && *c != b'_');
    memchr::memmem::find_iter(text, word)
        .any(|at| is_apart(at.wrapping_sub(1)) && is_apart(at + word.len()))
}
