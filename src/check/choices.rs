//! Whose each choice in an entity's behaviour is, and which choices make transitions of their own.
//!
//! A choice that a behaviour starts with decides what sets the transition off, and one with a `timeout` in it decides what
//! becomes of the timers. Each side of those is a transition. Any other stays inside its transition, so that choices side by
//! side do not multiply.

use itertools::Itertools;

use super::EventKind;
use super::entity::Atom;
use crate::logic::Tree;
use crate::source::{Code, Diagnostic, Span};

/// The most transitions that one behaviour may stand for.
const MOST_VARIANTS: usize = 1024;

type Written<'a> = Tree<Atom<'a>>;

/// Whether a choice starts with inputs and timeouts.
pub(super) fn is_testers(choice: &Written) -> bool {
    choice.firsts().all(|atom| atom.kind != EventKind::Output)
}

fn timeout_in<'a>(tree: &Written<'a>) -> Option<Atom<'a>> {
    tree.leaves().find(|atom| atom.kind == EventKind::Timeout).copied()
}

/// The behaviours of the transitions that a written one stands for.
pub(super) fn variants<'a>(tree: &Written<'a>, span: Span) -> Result<Vec<Written<'a>>, Box<Diagnostic>> {
    check_choices(tree)?;
    split(tree, true).ok_or_else(|| {
        let error = Diagnostic::new(Code::Limit, format!("this stands for more than {MOST_VARIANTS} transitions"));
        Box::new(error.label(span, "each way through its first choice, and through those with a `timeout`, is one"))
    })
}

fn check_choices(tree: &Written) -> Result<(), Box<Diagnostic>> {
    let output = tree.firsts().find(|atom| atom.kind == EventKind::Output).filter(|_| matches!(tree, Tree::Alt(_)));
    let Some(output) = output else { return tree.children().iter().try_for_each(check_choices) };
    let error = match (tree.firsts().find(|atom| atom.kind != EventKind::Output), timeout_in(tree)) {
        (Some(input), _) => {
            Diagnostic::new(Code::InvalidBehaviour, "this choice is neither the tester's nor the entity's")
                .label(input.span, "the tester would choose this")
                .label(output.span, "and the entity this")
        }
        (None, Some(timeout)) => {
            Diagnostic::new(Code::InvalidBehaviour, "a timer cannot expire in a choice of the entity's")
                .label(timeout.span, "a test could not know whether this is still running")
                .label(output.span, "the entity chooses here")
        }
        (None, None) => return tree.children().iter().try_for_each(check_choices),
    };
    Err(Box::new(error.help("write a transition for each side")))
}

fn split<'a>(tree: &Written<'a>, is_first: bool) -> Option<Vec<Written<'a>>> {
    let each = tree.children().iter().enumerate().map(|(index, child)| match tree {
        Tree::Alt(_) => split(child, is_first),
        Tree::Seq(_) => split(child, is_first && index == 0),
        _ => split(child, false),
    });
    match tree {
        Tree::Alt(_) if is_testers(tree) && (is_first || timeout_in(tree).is_some()) => {
            Some(each.collect::<Option<Vec<_>>>()?.concat()).filter(|all| all.len() <= MOST_VARIANTS)
        }
        Tree::Leaf(_) | Tree::Alt(_) => Some(vec![tree.clone()]),
        Tree::Seq(_) | Tree::Par(_) => {
            let each = each.collect::<Option<Vec<_>>>()?;
            each.iter().try_fold(1, |count, ways| Some(count * ways.len()).filter(|&count| count <= MOST_VARIANTS))?;
            let join = |parts: Vec<_>| if let Tree::Seq(_) = tree { Tree::seq(parts) } else { Tree::par(parts) };
            Some(each.into_iter().multi_cartesian_product().map(join).collect())
        }
    }
}
