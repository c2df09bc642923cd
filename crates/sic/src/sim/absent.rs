//! Dynamic linking: the sections that are not in memory until they are called.
//!
//! Their room is filled with a byte that is no opcode. So a call stops there as any unknown opcode
//! would, and a program without such sections pays nothing.

use std::ops::Range;
use std::rc::Rc;

use tenon_machine::{Incident, Stop};
use tenon_object::{Image, Loading};
use tenon_source::shown;

use super::Simulator;
use crate::Model;
use crate::table::register::L;

const NO_OPCODE: u8 = 0xFF;

/// By the sections' order in the image. A copy is part of a snapshot.
#[derive(Clone, Default)]
pub(super) struct Absent(Vec<Option<Rc<Routine>>>);

struct Routine {
    name: Vec<u8>,
    addresses: Range<u32>,
    /// Nothing if no module has it.
    bytes: Option<Vec<u8>>,
    needs: Vec<usize>,
}

impl Absent {
    fn at(&self, address: u32) -> Option<(usize, &Routine)> {
        let routines = self.0.iter().enumerate();
        let mut routines = routines.filter_map(|(index, it)| Some((index, &**it.as_ref()?)));
        routines.find(|(_, routine)| routine.addresses.contains(&address))
    }
}

impl Simulator {
    /// Takes out of memory what the image says is loaded later.
    pub(super) fn set_aside(&mut self, image: &Image) {
        if image.sections.iter().all(|section| section.loading == Loading::AtStart) {
            return;
        }
        for section in &image.sections {
            let addresses = section.address as u32..(section.address + section.size) as u32;
            let room =
                &mut self.cpu.memory.bytes_mut()[section.address as usize..][..addresses.len()];
            let bytes = (section.loading != Loading::Missing).then(|| room.to_vec());
            room.fill(NO_OPCODE);
            let (name, needs) = (section.name.clone(), section.needs.clone());
            self.absent.0.push(Some(Rc::new(Routine { name, addresses, bytes, needs })));
        }
        let sections = image.sections.iter().enumerate();
        self.load(
            sections.filter(|(_, it)| it.loading == Loading::AtStart).map(|it| it.0).collect(),
        );
    }

    /// Loads the section that belongs at `address`, and says whether there was one to load.
    pub(super) fn load_at(&mut self, address: u32) -> bool {
        if self.cpu.bytes().get(address as usize) != Some(&NO_OPCODE) {
            return false;
        }
        let found = self.absent.at(address).filter(|(_, routine)| routine.bytes.is_some());
        found.map(|(index, _)| index).map(|index| self.load(vec![index])).is_some()
    }

    fn load(&mut self, mut wanted: Vec<usize>) {
        while let Some(index) = wanted.pop() {
            let Some(routine) = self.absent.0[index].take() else { continue };
            let bytes = routine.bytes.as_deref().unwrap_or_default();
            self.cpu.memory.bytes_mut()[routine.addresses.start as usize..][..bytes.len()]
                .copy_from_slice(bytes);
            self.note_write(routine.addresses.clone());
            wanted.extend(&routine.needs);
        }
    }

    /// The fault, at the JSUB, if the program has called a routine that no module has.
    pub(super) fn missing_routine(&self) -> Option<Stop> {
        let name = shown(&self.absent.at(self.pc)?.1.name);
        let back = self.cpu.registers[usize::from(L)] as u32 as usize;
        // Format 4's second byte stands where plain SIC's opcode would.
        let is_extended = self.cpu.model == Model::Xe
            && self.cpu.bytes().get(back.wrapping_sub(3)).is_some_and(|byte| byte >> 4 == 1);
        let call = back.saturating_sub(3 + usize::from(is_extended));
        let incident =
            Incident::new(call as u64, format!("{name} is called, and no module has it"));
        Some(Stop::Fault(incident.help("name the folder of its library with -L")))
    }
}
