//! Structures for which a parameter is zero.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use solv_data::{Estimate, Origin, Property};
use solv_graph::{Molecule, Pattern};

use crate::Target;

/// The fewest zeros that bear a rule out.
const MIN_AGREEING: usize = 5;
/// A rule gives way to a prediction that is this many standard deviations above zero.
const MAX_DISAGREEMENT: f64 = 2.0;

const DONOR: &str = "$([!#6;!H0])";
/// On an alkyne, or next to a halogen, a carbonyl, a nitrile, a nitro group or a like acceptor.
const ACIDIC_CARBON: &str = "$([CX2;!H0]),$([#6;!H0][F,Cl,Br,I]),$([C;!H0]C[F,Cl,Br,I]),\
    $([C;!H0]=[O,N,S]),$([C;!H0]*=[O,N,S]),$([C;!H0]*#N),$([C;!H0][n,S,P])";

/// A class of molecules whose Kamlet-Taft α or acceptor number is taken to be zero.
///
/// A fit tries each rule on its training labels, and keeps the first that they bear out. The paper's
/// does not survive that: acetone has an α of 0.08 and an acceptor number of 12.5.
///
/// ```
/// use solv_pipeline::ZeroRule;
///
/// let (acetone, ether) = ("CC(C)=O".parse()?, "CCOCC".parse()?);
/// assert!(!ZeroRule::NoDonor.evidence([(&acetone, 0.08), (&ether, 0.0)]).bears_it_out());
/// assert!(ZeroRule::NoAcidicHydrogen.covers(&ether));
/// assert!(!ZeroRule::NoAcidicHydrogen.covers(&acetone));
/// # Ok::<(), solv_graph::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ZeroRule {
    /// The paper's: every hydrogen is on carbon.
    NoDonor,
    /// Besides, none of those carbons is made acidic by a group beside it.
    NoAcidicHydrogen,
    /// The molecule is a saturated hydrocarbon.
    Alkane,
}

/// The labels of the molecules that a [`ZeroRule`] covers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Evidence {
    /// Those that are zero.
    pub agreeing: usize,
    /// The others.
    pub contradicting: usize,
}

impl Evidence {
    /// Whether at least five labels agree, and none contradicts.
    pub fn bears_it_out(self) -> bool {
        self.agreeing >= MIN_AGREEING && self.contradicting == 0
    }
}

impl ZeroRule {
    /// Every rule, from the widest class to the narrowest.
    pub const ALL: [Self; 3] = [Self::NoDonor, Self::NoAcidicHydrogen, Self::Alkane];

    /// The rules that a fit tries: all for `kt_alpha` and `acceptor_number`, and else none.
    pub fn for_target(target: &Target) -> impl Iterator<Item = Self> + use<> {
        let applies =
            matches!(target.property(), Some(Property::KtAlpha | Property::AcceptorNumber));
        Self::ALL.into_iter().filter(move |_| applies)
    }

    /// Whether `molecule` is of this class.
    pub fn covers(self, molecule: &Molecule) -> bool {
        static EXCEPTIONS: LazyLock<[Pattern; 3]> = LazyLock::new(|| {
            [format!("[{DONOR}]"), format!("[{DONOR},{ACIDIC_CARBON}]"), "[!$([CX4])]".into()]
                .map(|smarts| Pattern::new(&smarts).expect("the patterns are valid"))
        });
        EXCEPTIONS[self as usize].is_in(molecule) == Ok(false)
    }

    /// Checks the rule against labelled molecules.
    pub fn evidence<'a>(self, rows: impl IntoIterator<Item = (&'a Molecule, f64)>) -> Evidence {
        let mut evidence = Evidence::default();
        for (_, label) in rows.into_iter().filter(|(molecule, _)| self.covers(molecule)) {
            *(if label == 0.0 { &mut evidence.agreeing } else { &mut evidence.contradicting }) += 1;
        }
        evidence
    }

    /// Zero, unless the molecule is unlike those that bore the rule out, or the model disagrees.
    pub(crate) fn overrule(self, molecule: &Molecule, predicted: &Estimate) -> Option<Estimate> {
        let is_plausible =
            !predicted.is_extrapolated() && predicted.value <= MAX_DISAGREEMENT * predicted.sd;
        (is_plausible && self.covers(molecule)).then_some(Estimate {
            value: 0.0,
            sd: predicted.sd,
            origin: Origin::Rule,
        })
    }
}
