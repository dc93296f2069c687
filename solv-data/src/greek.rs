//! The Greek letters of chemical names and symbols.

pub(crate) fn name_of(letter: char) -> Option<&'static str> {
    Some(match letter {
        'α' => "alpha",
        'β' => "beta",
        'γ' => "gamma",
        'δ' => "delta",
        'ε' => "epsilon",
        'η' => "eta",
        'μ' => "mu",
        'π' => "pi",
        'ρ' => "rho",
        'ω' => "omega",
        _ => return None,
    })
}
