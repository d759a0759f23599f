//! `features` and `constraint` items, as one feature model.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::condition::ConditionReader;
use super::literal::{amount, flag};
use super::names::duplicate;
use crate::logic::{Conditions, Feature, FeatureModel, Group, GroupId, GroupKind, Var};
use crate::source::{Code, Diagnostic, Diagnostics, closest};
use crate::syntax::ast::{self, Exprs, ItemKind};

/// The feature model that the files' trees and constraints make together, and the arena for conditions over it.
pub fn feature_model(files: &[&ast::File], diagnostics: &mut Diagnostics) -> (FeatureModel, Conditions) {
    let (mut model, mut conditions) = feature_trees(files, diagnostics);
    let mut reader = ConditionReader::new(&mut conditions, diagnostics);
    for (exprs, item) in items(files) {
        if let ItemKind::Constraint(expr) = item.kind {
            let condition = reader.read(&model, exprs, expr);
            model.constrain(reader.conditions, condition, exprs[expr].span);
        }
    }
    (model, conditions)
}

/// The same without the constraints.
pub(super) fn feature_trees(files: &[&ast::File], diagnostics: &mut Diagnostics) -> (FeatureModel, Conditions) {
    let mut forest = Forest::default();
    for (exprs, item) in items(files) {
        if let ItemKind::Features(root) = &item.kind
            && let Some(var) = forest.plant(root, None, exprs, diagnostics)
        {
            let doc = &mut forest.features[var].doc;
            *doc = doc.take().or_else(|| item.doc.clone());
        }
    }
    let conditions = Conditions::new(forest.features.len());
    (FeatureModel::new(forest.features, forest.groups), conditions)
}

fn items<'a>(files: &[&'a ast::File]) -> impl Iterator<Item = (&'a Exprs, &'a ast::Item)> {
    files.iter().flat_map(|file| file.items.iter().map(|item| (&file.exprs, item)))
}

#[derive(Default)]
struct Forest {
    features: PrimaryMap<Var, Feature>,
    groups: PrimaryMap<GroupId, Group>,
    names: FxHashMap<SmolStr, Var>,
}

impl Forest {
    fn plant(
        &mut self,
        tree: &ast::Feature,
        group: Option<GroupId>,
        exprs: &Exprs,
        diagnostics: &mut Diagnostics,
    ) -> Option<Var> {
        let declared = match self.names.get(&tree.name.text) {
            Some(&first) => {
                diagnostics.push(duplicate("feature", &tree.name, self.features[first].span));
                Err(first)
            }
            None => {
                let var = self.features.push(declare(tree, group, exprs, diagnostics));
                self.names.insert(tree.name.text.clone(), var);
                Ok(var)
            }
        };
        // The children of a repeated feature are still declared, so that their uses give no errors of their own.
        let (Ok(parent) | Err(parent)) = declared;
        for group in &tree.groups {
            let kind = diagnostics.ok(checked_kind(group)).unwrap_or(GroupKind::Optional);
            let id = self.groups.push(Group { parent, kind, members: Vec::new(), span: group.span });
            let members = group.members.iter().filter_map(|member| self.plant(member, Some(id), exprs, diagnostics));
            self.groups[id].members = members.collect();
        }
        declared.ok()
    }
}

fn declare(tree: &ast::Feature, group: Option<GroupId>, exprs: &Exprs, diagnostics: &mut Diagnostics) -> Feature {
    let mut feature = Feature {
        name: tree.name.text.clone(),
        span: tree.name.span,
        doc: tree.doc.clone(),
        group,
        is_abstract: false,
        is_auxiliary: false,
        is_leaf: tree.groups.iter().all(|group| group.members.is_empty()),
        cost: 0.0,
    };
    for ast::Attribute { name, value } in &tree.attributes {
        let mut is_set = || value.is_none_or(|id| diagnostics.ok(flag(exprs, id, &name.text)).unwrap_or(false));
        match (name.text.as_str(), *value) {
            ("abstract", _) => feature.is_abstract = is_set(),
            ("auxiliary", _) => feature.is_auxiliary = is_set(),
            ("cost", Some(id)) => feature.cost = diagnostics.ok(amount(exprs, id, "cost")).unwrap_or(0.0),
            ("cost", None) => diagnostics.push(
                Diagnostic::new(Code::InvalidValue, "`cost` needs a value").label(name.span, "write `cost = 2`, say"),
            ),
            (other, _) => diagnostics.extend(closest(other, ["abstract"]).map(|meant| {
                Diagnostic::new(Code::Sloppy, format!("the attribute `{other}` means nothing to splc"))
                    .label(name.span, format!("did you mean `{meant}`?"))
                    .fix(name.span, meant)
            })),
        }
    }
    feature
}

fn checked_kind(group: &ast::Group) -> Result<GroupKind, Box<Diagnostic>> {
    /// Counting a group's members takes a variable for each member and each number up to its bounds.
    const LARGEST_COUNTER: usize = 2_000_000;
    let GroupKind::Range { min, max } = group.kind else { return Ok(group.kind) };
    let members = group.members.len();
    let counted = if (max as usize) < members { max } else { min } as usize;
    if min > max {
        let error = Diagnostic::new(Code::InvalidValue, format!("the range `[{min}..{max}]` is empty"));
        Err(Box::new(error.label(group.span, "the smaller number goes first")))
    } else if counted.min(members) * members > LARGEST_COUNTER {
        let error = Diagnostic::new(Code::Limit, format!("this group counts {members} features up to {counted}"));
        Err(Box::new(error.label(group.span, format!("the limit is {LARGEST_COUNTER} for the two multiplied"))))
    } else {
        Ok(group.kind)
    }
}
