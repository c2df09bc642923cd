//! What the back end works out, as text for a student.

use std::collections::BTreeMap;

use super::Allocated;
use super::frame::{Location, argument, outgoing_on_stack};
use super::interference::Interference;
use super::registers::{ARGUMENTS, RegisterSet, Width};
use crate::dot::{self, escaped};
use crate::ir::{Printer, Unit, Value};

impl Allocated {
    /// Each line, with the values that are live after it.
    pub fn liveness(&self, graph: &Interference, unit: &Unit, name: &str) -> String {
        let (function, printer) = (&self.function, Printer::new(unit, &self.function));
        let set = |values: &[Value]| {
            values.iter().map(|&value| printer.value(value)).collect::<Vec<_>>().join(" ")
        };
        let mut text = format!("method {name}\n");
        for block in printer.shown_blocks() {
            let mut sets = vec![set(&self.liveness.on_exit(function, block))];
            let first = self.liveness.walk_back(function, block, |instruction, across| {
                let result = instruction.result.filter(|it| graph.is_node[it.index()]);
                sets.push(set(&across.iter().copied().chain(result).collect::<Vec<_>>()));
            });
            sets.push(set(&first));
            let lines = printer.lines(block).map(|line| format!("    {line}"));
            for (line, live) in
                [printer.heading(block) + ":"].into_iter().chain(lines).zip(sets.iter().rev())
            {
                text += &format!("{line:<43} {{{live}}}\n");
            }
        }
        let residents: Vec<_> =
            self.values().filter(|it| self.liveness.is_resident[it.index()]).collect();
        if !residents.is_empty() {
            text += &format!("in the frame throughout: {}\n", set(&residents));
        }
        text
    }

    /// A cluster for Graphviz. Registers are boxes, and copies are dashed.
    pub fn interference(&self, graph: &Interference, unit: &Unit, name: &str) -> String {
        let printer = Printer::new(unit, &self.function);
        let node = |part: &dyn std::fmt::Display| format!("\"{name} {part}\"");
        let (mut lines, mut registers) = (Vec::new(), RegisterSet::default());
        for value in self.values().filter(|value| graph.is_node[value.index()]) {
            let place = self.frame.locations[value.index()].map_or(String::new(), place_name);
            let (this, label) = (node(&value.0), escaped(&printer.value(value)));
            lines.push(format!("{this} [label=\"{label}\\n{place}\"]"));
            let earlier = graph.neighbours[value.index()].iter().filter(|&&other| other < value.0);
            lines.extend(earlier.map(|other| format!("{} -- {this}", node(other))));
            let forbidden =
                graph.forbidden[value.index()].iter().map(|it| node(&it.name(Width::Long)));
            lines.extend(forbidden.map(|register| format!("{register} -- {this} [color=gray]")));
            registers.extend(graph.forbidden[value.index()]);
        }
        for register in registers.iter().map(|register| register.name(Width::Long)) {
            // Graphviz takes a label that starts with % for one of its own.
            lines.push(format!("{} [label=\" {register} \", shape=box]", node(&register)));
        }
        let copies = graph.copies.iter();
        lines.extend(
            copies.map(|(_, to, from)| {
                format!("{} -- {} [style=dashed]", node(&from.0), node(&to.0))
            }),
        );
        dot::cluster(name, &lines)
    }

    /// The activation record from the top down, then the registers, then the stack maps.
    pub fn frame(&self, unit: &Unit, name: &str) -> String {
        let (Allocated { function, frame, .. }, printer) =
            (self, Printer::new(unit, &self.function));
        let mut slots: BTreeMap<i32, Vec<String>> = BTreeMap::new();
        let mut registers: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        let mut hold = |location, what: String| match location {
            Location::Stack(offset) => slots.entry(offset).or_default().push(what),
            Location::Register(register) => {
                registers.entry(register.name(Width::Long)).or_default().push(what)
            }
        };
        for index in ARGUMENTS.len()..function.parameters().len() {
            hold(frame.incoming(index), format!("argument {}", index + 1));
        }
        hold(Location::Stack(frame.top()), "return address".into());
        for (below, register) in (1..).zip(frame.saved.iter()) {
            hold(
                Location::Stack(frame.top() - 8 * below),
                format!("saved {}", register.name(Width::Quad)),
            );
        }
        for (variable, &offset) in (0..).zip(&frame.variables) {
            hold(Location::Stack(offset), printer.variable(variable).into());
        }
        for value in self.values() {
            frame.locations[value.index()]
                .inspect(|&location| hold(location, printer.value(value)));
        }
        for index in outgoing_on_stack(function) {
            hold(argument(index), format!("argument {} of a call", index + 1));
        }

        let slots = slots
            .into_iter()
            .rev()
            .map(|(offset, what)| (place_name(Location::Stack(offset)), what));
        let rows = slots.chain(registers.into_iter().map(|(name, what)| (name.into(), what)));
        let rows: String =
            rows.map(|(place, what)| format!("    {place:<10} {}\n", what.join(" "))).collect();
        format!("method {name}: {} bytes\n{rows}{}", frame.top() + 8, self.stack_maps())
    }

    fn stack_maps(&self) -> String {
        let Allocated { function, frame, liveness, .. } = self;
        let mut text = String::new();
        for block in 0..function.blocks.len() {
            for map in frame.stack_maps(function, liveness, block).into_iter().rev() {
                let registers = map.registers.iter().map(Location::Register);
                let mut places: Vec<_> = registers
                    .chain(map.offsets.into_iter().map(Location::Stack))
                    .map(place_name)
                    .collect();
                places.extend(
                    (!frame.resident_references.is_empty()).then(|| "its variables".into()),
                );
                let places = if places.is_empty() { "none".into() } else { places.join(" ") };
                text += &format!("    references at line {}: {places}\n", map.line);
            }
        }
        text
    }

    fn values(&self) -> impl Iterator<Item = Value> {
        self.function.blocks.iter().flat_map(|block| block.defined())
    }
}

fn place_name(location: Location) -> String {
    match location {
        Location::Register(register) => register.name(Width::Long).into(),
        Location::Stack(offset) => format!("{offset}(%rsp)"),
    }
}
