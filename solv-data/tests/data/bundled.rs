use rayon::prelude::*;
use solv_data::{CREDITS, Chem21Rank, Origin, Predictor, Property, Record};

use crate::CATALOGUE;

#[test]
fn every_structure_is_stored_in_canonical_form() {
    assert_eq!(CATALOGUE.compounds().len(), 8832);
    let differs = |compound: &&solv_data::Compound| {
        let molecule = compound.molecule().unwrap();
        (molecule.smiles(), molecule.flat().smiles()) != (compound.smiles(), compound.flat_smiles())
    };
    let wrong: Vec<_> =
        CATALOGUE.compounds().par_iter().filter(differs).map(|c| c.smiles()).collect();
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn every_compound_has_a_possible_value_of_each_modelled_property() {
    for compound in CATALOGUE.compounds() {
        for property in Property::MODELLED {
            let estimate = compound.profile().get(property).unwrap();
            assert!(estimate.value >= property.minimum(), "{property} of {}", compound.name());
            assert!(estimate.sd > 0.0 && estimate.sd.is_finite());
        }
    }
}

#[test]
fn every_source_is_credited() {
    let mut sources = std::collections::BTreeSet::new();
    for compound in CATALOGUE.compounds() {
        sources.extend(compound.hazards().sources().iter().map(String::as_str));
        for (_, estimate) in compound.profile().iter() {
            if let Origin::Measured { source, .. } = &estimate.origin {
                sources.extend(source.split('|'));
            }
        }
    }
    assert!(sources.len() > 50);
    sources.retain(|source| !CREDITS.contains(&format!("`{source}`")));
    assert_eq!(sources, [].into());
}

#[test]
fn a_measurement_carries_its_source() {
    let water = CATALOGUE.predict(&["O".parse().unwrap()]).remove(0).unwrap();
    let json = serde_json::to_value(&water).unwrap();
    assert_eq!(json["permittivity"]["value"], 80.1);
    assert_eq!(json["permittivity"]["origin"], "measured");
    assert_eq!(json["permittivity"]["source"], "crc_permittivity");
    assert_eq!(json["kt_alpha"]["origin"], "predicted");
}

#[test]
fn what_counts_as_a_hazard_record() {
    let cases = [
        ("Cyrene", Record::Complete),
        ("gamma-valerolactone", Record::Complete), // "not classified" by its source
        ("ethanol", Record::Partial),
        ("water", Record::Partial),          // a CHEM21 rank alone
        ("propyl acetate", Record::Partial), // ICH class 3 alone
        ("tetralin", Record::None),          // ICH class 2 alone
        ("nonane", Record::None),            // an exposure limit alone
        ("sarin", Record::None),
    ];
    for (name, record) in cases {
        assert_eq!(CATALOGUE.compound(name).unwrap().hazards().record(), record, "{name}");
    }
    let is_health_unknown = |name| CATALOGUE.compound(name).unwrap().hazards().is_health_unknown();
    assert!(is_health_unknown("dimethyl carbonate") && !is_health_unknown("ethanol"));
    let acetone = CATALOGUE.compound("acetone").unwrap().hazards();
    assert_eq!(acetone.chem21().unwrap().rank, Chem21Rank::Recommended, "after discussion");
}
