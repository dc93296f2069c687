use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::{Error, Result};

/// 0 °C in kelvin, the unit of every temperature.
pub const ZERO_CELSIUS: f64 = 273.15;

/// How far apart two laboratories or handbooks typically are, as one standard deviation.
enum Spread {
    Absolute(f64),
    Relative(f64),
}
use Spread::{Absolute, Relative};

struct Facts {
    id: &'static str,
    symbol: &'static str,
    name: &'static str,
    unit: &'static str,
    minimum: f64,
    spread: Spread,
}

macro_rules! properties {
    ($($variant:ident: $id:literal, $symbol:literal, $name:literal, $unit:literal, $minimum:expr, $spread:expr;)*) => {
        /// A property of a pure liquid. It displays and parses as its [id](Self::id).
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Property {
            $(#[doc = concat!("`", $id, "`: ", $name, ".")] $variant,)*
        }

        impl Property {
            /// Every property.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            const fn facts(self) -> Facts {
                match self {
                    $(Self::$variant => Facts {
                        id: $id, symbol: $symbol, name: $name, unit: $unit,
                        minimum: $minimum, spread: $spread,
                    },)*
                }
            }
        }
    };
}

const UNBOUNDED: f64 = f64::NEG_INFINITY;

properties! {
    HansenD: "hansen_d", "δD", "Hansen dispersion parameter", "MPa^0.5", 0.0, Absolute(0.3);
    HansenP: "hansen_p", "δP", "Hansen polar parameter", "MPa^0.5", 0.0, Absolute(0.7);
    HansenH: "hansen_h", "δH", "Hansen hydrogen-bonding parameter", "MPa^0.5", 0.0, Absolute(0.8);
    Permittivity: "permittivity", "ε", "relative permittivity", "", 1.0, Relative(0.03);
    DonorNumber: "donor_number", "DN", "Gutmann donor number", "kcal/mol", 0.0, Absolute(2.0);
    AcceptorNumber: "acceptor_number", "AN", "Gutmann acceptor number", "", 0.0, Absolute(1.5);
    KtAlpha: "kt_alpha", "α", "Kamlet-Taft acidity", "", 0.0, Absolute(0.04);
    KtBeta: "kt_beta", "β", "Kamlet-Taft basicity", "", 0.0, Absolute(0.04);
    KtPi: "kt_pi", "π*", "Kamlet-Taft dipolarity", "", UNBOUNDED, Absolute(0.03);
    Et30: "et30", "ET(30)", "Reichardt polarity", "kcal/mol", 0.0, Absolute(0.3);
    CatalanSa: "catalan_sa", "SA", "Catalán acidity", "", 0.0, Absolute(0.02);
    CatalanSb: "catalan_sb", "SB", "Catalán basicity", "", 0.0, Absolute(0.02);
    CatalanSp: "catalan_sp", "SP", "Catalán polarisability", "", 0.0, Absolute(0.02);
    CatalanSdp: "catalan_sdp", "SdP", "Catalán dipolarity", "", 0.0, Absolute(0.02);
    BoilingPoint: "boiling_point_k", "bp", "boiling point", "K", 0.0, Absolute(2.0);
    MeltingPoint: "melting_point_k", "mp", "melting point", "K", 0.0, Absolute(2.0);
    FlashPoint: "flash_point_k", "fp", "flash point", "K", 0.0, Absolute(5.0);
    Density: "density_kg_m3", "ρ", "density", "kg/m³", 0.0, Relative(0.01);
    Viscosity: "viscosity_mpa_s", "η", "viscosity", "mPa s", 0.0, Relative(0.1);
    RefractiveIndex: "refractive_index", "n", "refractive index", "", 1.0, Absolute(0.003);
    Dipole: "dipole_debye", "μ", "dipole moment", "D", 0.0, Absolute(0.1);
    PermittivityOtherT: "permittivity_other_t", "ε(T)", "permittivity outside 283-313 K", "", 1.0, Relative(0.03);
    DonorNumberBulk: "donor_number_bulk", "DN(bulk)", "bulk donicity", "kcal/mol", 0.0, Absolute(4.0);
}

impl Property {
    /// The nine parameters by which solvents are compared.
    pub const SOLVENT_PARAMETERS: [Self; 9] = [
        Self::HansenD,
        Self::HansenP,
        Self::HansenH,
        Self::Permittivity,
        Self::DonorNumber,
        Self::AcceptorNumber,
        Self::KtAlpha,
        Self::KtBeta,
        Self::KtPi,
    ];

    /// The three Hansen parameters.
    pub const HANSEN: [Self; 3] = [Self::HansenD, Self::HansenP, Self::HansenH];

    /// The boiling, melting and flash points.
    pub const TEMPERATURES: [Self; 3] = [Self::BoilingPoint, Self::MeltingPoint, Self::FlashPoint];

    /// What the catalogue has a measurement or a prediction of, for every compound.
    pub const MODELLED: [Self; 18] = [
        Self::HansenD,
        Self::HansenP,
        Self::HansenH,
        Self::Permittivity,
        Self::DonorNumber,
        Self::AcceptorNumber,
        Self::KtAlpha,
        Self::KtBeta,
        Self::KtPi,
        Self::Et30,
        Self::CatalanSa,
        Self::CatalanSb,
        Self::CatalanSp,
        Self::CatalanSdp,
        Self::RefractiveIndex,
        Self::BoilingPoint,
        Self::MeltingPoint,
        Self::FlashPoint,
    ];

    /// The stable name used in files and on the command line.
    pub const fn id(self) -> &'static str {
        self.facts().id
    }

    /// The symbol that chemists write.
    pub const fn symbol(self) -> &'static str {
        self.facts().symbol
    }

    /// The name in words.
    pub const fn name(self) -> &'static str {
        self.facts().name
    }

    /// The unit of every value; empty for a pure number.
    pub const fn unit(self) -> &'static str {
        self.facts().unit
    }

    /// The least value that physics or the scale allows; negative infinity if there is none.
    pub const fn minimum(self) -> f64 {
        self.facts().minimum
    }

    /// The standard deviation given to a measured `value`. It is never zero.
    ///
    /// The sources state none, so these are nominal. Those of the Hansen parameters reflect the
    /// differences between two editions of the handbook.
    pub fn measurement_sd(self, value: f64) -> f64 {
        match self.facts().spread {
            Absolute(sd) => sd,
            Relative(share) => share * value.abs().max(0.01),
        }
    }
}

impl FromStr for Property {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self> {
        let all = || Self::ALL.iter().copied();
        all().find(|property| property.id().eq_ignore_ascii_case(id.trim())).ok_or_else(|| {
            let ids: Vec<_> = all().map(Self::id).collect();
            Error::value(id, format!("a property; choose from {}", ids.join(", ")))
        })
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl Serialize for Property {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}
