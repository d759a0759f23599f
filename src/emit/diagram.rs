//! A feature model for Graphviz.

use std::io::{self, Write};

use super::dot::Id;
use crate::logic::{Assignment, Conditions, FeatureModel, GroupKind};

/// Draws the tree. The features that `product` lacks are grey.
pub fn write_feature_diagram(
    features: &FeatureModel,
    _: &Conditions,
    product: Option<&Assignment>,
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(out, "digraph features {{\n  node [shape=box, fontname=Helvetica];")?;
    for (var, feature) in features.visible() {
        let color = if product.is_none_or(|product| product.is_on(var)) { "black" } else { "gray" };
        writeln!(out, "  {} [color={color}, fontcolor={color}];", Id(&feature.name))?;
        if let Some(group) = feature
            .group
            .map(|group| &features.groups[group])
            .filter(|group| !features.features[group.parent].is_auxiliary)
        {
            let head = if group.kind == GroupKind::Mandatory { "dot" } else { "odot" };
            writeln!(
                out,
                "  {} -> {} [arrowhead={head}];",
                Id(&features.features[group.parent].name),
                Id(&feature.name)
            )?;
        }
    }
    writeln!(out, "}}")
}
