use approx::assert_relative_eq;
use solv_data::{Property, Record};
use solv_rank::{Measure, Search, Substitute, Substitutes, Weights};

use crate::screen::NEVER_OFFERED;
use crate::{CATALOGUE, compound};

fn run(search: Search<'static>, references: &[&str]) -> Substitutes<'static> {
    let references: Vec<_> = references.iter().map(|query| compound(query)).collect();
    search.run(&CATALOGUE, &references).unwrap()
}

fn names(list: &[Substitute<'static>]) -> Vec<&'static str> {
    list.iter().map(|substitute| substitute.compound.name()).collect()
}

#[test]
fn gamma_valerolactone_is_among_the_ten_for_dmf() {
    let found = run(Search::new(), &["DMF"]);
    assert_eq!(found.candidates.len(), 10);
    assert!(names(&found.candidates).contains(&"gamma-Valerolactone"));
    let dmac = found.dropped.iter().find(|d| d.compound == compound("DMAc")).unwrap();
    assert_eq!(dmac.reasons[0].to_string(), "hazard H360");
}

#[test]
fn the_whole_ranking_holds_no_severe_hazard_and_keeps_the_unknown_apart() {
    let found = run(Search::new().top(usize::MAX), &["toluene"]);
    let offered = [names(&found.candidates), names(&found.unassessed)].concat();
    for name in NEVER_OFFERED.into_iter().chain(["toluene"]) {
        assert!(!offered.contains(&compound(name).name()), "{name}");
    }
    assert!(found.candidates.iter().all(|c| c.compound.hazards().record() > Record::None));
    assert!(found.unassessed.iter().all(|c| c.compound.hazards().record() == Record::None));
    assert!(found.unassessed.len() > 1000);
    assert!(found.unassessed.is_sorted_by(|a, b| a.distance <= b.distance));
}

#[test]
fn every_metric_gives_finite_distances() {
    for measure in ["euclidean", "mahalanobis", "KL", "hansen"] {
        let found = run(Search::new().measure(measure.parse().unwrap()), &["methanol", "water"]);
        for Substitute { distance, distance_sd, shares, .. } in found.candidates {
            assert!(distance.is_finite() && distance_sd.is_finite() && distance_sd > 0.0);
            assert_relative_eq!(
                shares.iter().map(|share| share.1).sum::<f64>(),
                1.0,
                epsilon = 1e-9
            );
        }
    }
}

#[test]
fn hansen_distance_is_the_handbook_one() {
    let found = run(Search::new().measure(Measure::Hansen).top(100), &["1-butanol"]);
    let to = found.candidates.iter().find(|c| c.compound == compound("2-butanol")).unwrap();
    // (16.0, 5.7, 15.8) against (15.8, 5.7, 14.5)
    assert_relative_eq!(to.distance, (4.0 * 0.04f64 + 1.69).sqrt(), epsilon = 1e-9);
}

#[test]
fn weights_decide_what_counts() {
    let resolve = |text: &str| text.parse::<Weights>()?.resolve(&CATALOGUE);
    let by_r2 = resolve("r2").unwrap();
    assert_eq!(by_r2.len(), 9);
    assert!(by_r2.iter().all(|&(property, weight)| CATALOGUE.r_squared(property) == Some(weight)));
    assert_eq!(resolve("Perovskite").unwrap().len(), 6);
    assert_eq!(resolve("kt_pi = 2, hansen_d=0").unwrap(), [(Property::KtPi, 2.0)]);
    for bad in ["kt_pi=0", "kt_pi=-1", "kt_pi=nan", "kt_pi=0,5", "kt_pi=1,kt_pi=2", "pi=1", "green"]
    {
        assert!(resolve(bad).is_err(), "{bad}");
    }
    let weighted_ra = Search::new().measure(Measure::Hansen).weights(Weights::Equal);
    assert!(weighted_ra.run(&CATALOGUE, &[compound("water")]).is_err());
}

#[test]
fn relatives_of_severe_hazards_are_marked() {
    let analogues = solv_rank::Analogues::new(&CATALOGUE);
    let closest = |query| analogues.closest(compound(query)).map(|analogue| analogue.of.name());
    assert_eq!(closest("1-methyl-2-piperidinone"), Some("N-Methyl-2-pyrrolidone"));
    assert_eq!(closest("N,N-dimethylpropanamide"), Some("N,N-Dimethylacetamide"));
    assert_eq!(closest("dimethyl adipate"), None);
    let found = run(Search::new(), &["NMP"]);
    assert!(found.unassessed.iter().any(|substitute| substitute.analogue.is_some()));
}

#[test]
fn a_stock_is_ranked_whole_and_once() {
    let stock =
        ["DMSO", "water", "NMP", "DMSO", "DMF", "NBP", "urea"].map(|name| compound(name).clone());
    let found = Search::new().among(&stock).run(&CATALOGUE, &[compound("DMF")]).unwrap();
    let lists = [&found.candidates, &found.unassessed, &found.dropped];
    let lists = lists.map(|list| list.iter().map(|s| s.compound.smiles()).collect::<Vec<_>>());
    assert_eq!(lists, [vec!["CS(C)=O", "O"], vec!["CCCCN1CCCC1=O"], vec!["CN1CCCC1=O", "NC(N)=O"]]);
}

#[test]
fn uncertainty_can_be_limited_and_lowers_the_odds() {
    let found = run(Search::new().max_distance_sd(0.6).unwrap(), &["DMF"]);
    assert!(found.candidates.iter().chain(&found.unassessed).all(|s| s.distance_sd <= 0.6));
    assert!(found.dropped.iter().any(|s| s.reasons[0].to_string().starts_with("too uncertain")));

    let found = run(Search::new(), &["DMF"]);
    let expected =
        |list: &[Substitute]| list.iter().map(|s| s.top_probability.unwrap()).sum::<f64>();
    assert!(expected(&found.unassessed) < 7.0 && expected(&found.candidates) > 8.0);
}
