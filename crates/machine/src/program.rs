use tenon_source::{Diagnostic, Severity};

use crate::{Incident, Machine, SourceMap};

/// A machine with a program in it, and the way back to that program's source.
pub struct Program {
    pub machine: Box<dyn Machine>,
    pub map: SourceMap,
}

impl Program {
    /// Tells of a fault or a warning at the source line of its instruction.
    pub fn explain(&self, severity: Severity, incident: Incident) -> Diagnostic {
        self.map.explain(severity, incident, self.machine.description(), self.machine.steps())
    }
}
