//! Turns SMILES, one a line, into the conformers that solv gives them, as frames of an XYZ file.
//!
//! ```sh
//! cargo run --release -p solv-dimenet --example conformers < molecules.smi > molecules.xyz
//! ```
//!
//! Each frame's comment is its line of input. A molecule that fails is reported and left out.

use std::io::{self, BufWriter, Write};

use rayon::prelude::*;
use solv_graph::{Molecule, element_symbol};

/// Conformers in memory at a time.
const CHUNK: usize = 1024;

fn frame(line: &str) -> solv_graph::Result<String> {
    let smiles = line.split_whitespace().next().unwrap_or_default();
    let geometry = Molecule::from_smiles(smiles)?.geometry()?;
    let mut frame = format!("{}\n{line}\n", geometry.num_atoms());
    for (&number, at) in geometry.atomic_numbers().iter().zip(geometry.positions()) {
        let symbol = element_symbol(number).expect("a geometry has only real elements");
        frame += &format!("{symbol} {:.5} {:.5} {:.5}\n", at.x, at.y, at.z);
    }
    Ok(frame)
}

fn main() -> io::Result<()> {
    let input = io::read_to_string(io::stdin())?;
    let lines: Vec<&str> = input.lines().filter(|line| !line.trim().is_empty()).collect();
    let mut output = BufWriter::new(io::stdout());
    let mut written = 0;
    for chunk in lines.chunks(CHUNK) {
        let frames: Vec<_> = chunk.par_iter().map(|line| frame(line)).collect();
        for (line, frame) in chunk.iter().zip(frames) {
            match frame {
                Ok(frame) => {
                    output.write_all(frame.as_bytes())?;
                    written += 1;
                }
                Err(error) => eprintln!("{line}: {error}"),
            }
        }
    }
    eprintln!("{written} of {} molecules have a conformer", lines.len());
    output.flush()
}
