use chematic_depict::{RenderOptions, render_svg_opts};

use crate::Molecule;

/// chematic's lines and letters vanish in a thumbnail, and its sulfur, chlorine and fluorine on white.
const LEGIBLE: [(&str, &str); 5] = [
    (r#"stroke-width="1.5""#, r#"stroke-width="2.2""#),
    (r#"font-size="12""#, r#"font-size="16" font-weight="bold""#),
    ("#FFFF30", "#A88400"),
    ("#1FF01F", "#12871A"),
    ("#90E050", "#1A8A80"),
];

impl Molecule {
    /// A skeletal drawing, with stereo wedges, as an SVG document.
    pub fn to_svg(&self) -> String {
        let options = RenderOptions { kekulize: true, padding: 16.0, ..Default::default() };
        let svg =
            chematic_mol::stereo_depiction::with_stereo_depiction(self.graph(), |graph, layout| {
                render_svg_opts(graph, layout, &options)
            });
        LEGIBLE.iter().fold(svg, |svg, (faint, clear)| svg.replace(faint, clear))
    }
}
