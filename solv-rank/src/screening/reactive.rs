//! Groups that would react with a solute, with air or water, with themselves, or with enzymes.

use std::sync::LazyLock;

use solv_graph::{Molecule, Pattern};

/// The list is model-written. The commonest groups come first, since one match ends a search.
const GROUPS: &[(&str, &str)] = &[
    ("alkyl bromide or iodide", "[Br,I][CX4]"),
    ("aldehyde", "O=[$([CH1][#6]),CH2]"),
    ("Michael acceptor", "[CX3;!H0]=C[$(C=O),$(C#N),$(S=O),$([N+]=O)]"),
    ("vinyl or styrene monomer", "[$([CH2]=C[O,N,S,F,Cl,Br]),$(C=Cc)]"),
    ("diene", "[$(C=CC=,#C),$(C=C=C)]"),
    ("thiol", "[SX2H]"),
    ("alkyne", "C#C"),
    ("acid halide", "[F,Cl,Br,I]C=[O,S,N]"),
    ("halide of a heteroatom", "[F,Cl,Br,I][S,P,Si,B,N,O]"),
    ("activated alkyl chloride", "Cl[CX4;!$(C(F)F)][O,S,N,c,$(C=*),$(C#*)]"),
    ("mustard or the like", "Cl[CX4][CX4][SX2,NX3,OH,$(C=O),$(C#N)]"),
    ("fluoroalkene", "FC=C"),
    ("acid anhydride", "O=[#6,S,P]~[#8X2]~[#6,S,P]=O"),
    ("isocyanate, ketene or the like", "[N,C]=C=[O,S,N]"),
    ("peroxide", "OO"),
    ("epoxide, aziridine or thiirane", "[O,N,S;r3]"),
    ("beta-lactone or beta-lactam", "O=[C;r4][O,N;r4]"),
    ("1,2-dicarbonyl", "O=[$(C([#6])[#6])]C=O"),
    ("azide, azo or diazo group", "N=N"),
    ("hydrazine or hydroxylamine", "[NX3;+0][NX3,OX2]"),
    ("imine or oxime", "[NX2]=!@C"),
    ("nitroso group or nitrite", "[NX2]=O"),
    ("nitrate or nitramine", "O=[N+]([O-])[OX2,N]"),
    ("polynitro compound", "O=[N+][O-].O=[N+][O-]"),
    ("halonitroalkane", "O=[N+]([O-])C[Cl,Br]"),
    ("cyanide source", "[$(N#[CH]),$(N#C[O,S,N,P,Cl,Br,I,$(C=O),$(C[OH])]),$([C-]#[N+])]"),
    ("acid or ester of sulfur", "O=S[OX2]"),
    ("thiophosphate or the like, as in insecticides", "P~[S,$(OC=C),$(Oc),$(ON)]"),
    ("source of fluoroacetate", "F[CH2][$([CH2][O,N,F,Cl]),$(C=O),$(C#N)]"),
    ("hydride of silicon, boron or phosphorus", "[Si,B,P;!H0]"),
    ("phosphine, phosphite or borane", "[PX3,$(B[#6])]"),
    ("compound of a metal or metalloid", "[!#1;!#5;!#6;!#7;!#8;!#9;!#14;!#15;!#16;!#17;!#35;!#53]"),
];

static PATTERNS: LazyLock<Vec<(&str, Pattern)>> = LazyLock::new(|| {
    let compile = |smarts| Pattern::new(smarts).expect("the tests compile every pattern");
    GROUPS.iter().map(|&(name, smarts)| (name, compile(smarts))).collect()
});

/// The name of the first reactive group in `molecule`.
pub(super) fn group_in(molecule: &Molecule) -> solv_graph::Result<Option<&'static str>> {
    for (name, pattern) in PATTERNS.iter() {
        if pattern.is_in(molecule)? {
            return Ok(Some(name));
        }
    }
    let is_inorganic = molecule.atomic_numbers().iter().all(|z| ![6, 14].contains(z));
    Ok((is_inorganic && molecule.flat().smiles() != "O").then_some("inorganic reagent"))
}
