//! What a node does with data, as a list of operations in which everything that can go wrong has its own check.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::{Instance, Lowering, Site};
use crate::check::activity as checked;
use crate::ir::activity::{Formula, FormulaId, Mishap, Operation, OperationId};
use crate::ir::{Effect, VariableId};
use crate::logic::data::{Leaf, Term, Type};
use crate::source::Span;

impl Lowering<'_> {
    /// A term of an instance, over the variables of the whole model.
    pub(super) fn term(&self, term: &Term, instance: Instance) -> Term {
        term.mapped(&|part| match part {
            &Term::Leaf(Leaf::Variable(_, index)) => {
                Some(Term::Leaf(Leaf::Variable(self.model.parts[0].owner, instance.variable(index).index())))
            }
            _ => None,
        })
    }

    pub(super) fn formula(&mut self, term: Term, fits: Option<Type>) -> FormulaId {
        let (mut reads, mut features) = (Vec::new(), Vec::new());
        for leaf in term.leaves().unique() {
            match leaf {
                Leaf::Variable(_, index) => reads.push(VariableId::new(index)),
                Leaf::Feature(condition) => features.push(condition),
                Leaf::Parameter(_) | Leaf::InState(..) => {}
            }
        }
        self.activity.formulas.push(Formula { term, reads, features, fits })
    }

    fn check(&mut self, wrong: Term, mishap: Mishap, span: Span) -> OperationId {
        let wrong = self.formula(wrong, None);
        self.activity.operations.push(Operation::Check(wrong, mishap, span))
    }

    /// The check that a term does not divide by zero, if it might. Without one division to blame, `whole` is.
    pub(super) fn division(&mut self, term: &Term, whole: Span) -> Option<OperationId> {
        let risky = term.parts().filter_map(|part| match part {
            Term::Compute(_, sides, span) if sides.iter().all(|side| side.divides_by_zero().is_none()) => {
                part.divides_by_zero().map(|_| *span)
            }
            _ => None,
        });
        let span = risky.unique().exactly_one().unwrap_or(whole);
        Some(self.check(term.divides_by_zero()?, Mishap::DivisionByZero, span))
    }

    fn assignment(&mut self, variable: VariableId, value: Term, is_safe: bool, span: Span) -> Vec<OperationId> {
        let (of, mut operations) =
            (self.model.variables[variable].of.clone(), Vec::from_iter(self.division(&value, span)));
        if !is_safe {
            let (wrong, shown) = (value.outside(&of), self.formula(value.clone(), None));
            operations.push(self.check(wrong, Mishap::OutOfRange(variable, shown), span));
        }
        let value = self.formula(value, Some(of));
        operations.push(self.activity.operations.push(Operation::Assign(variable, value)));
        operations
    }

    fn invariants(&mut self, instance: Instance) -> Vec<OperationId> {
        let mut operations = Vec::new();
        for invariant in &instance.machine.invariants {
            let term = self.term(&invariant.term, instance);
            operations.extend(self.division(&term, invariant.span));
            operations.push(self.check(term.negated(), Mishap::BrokenInvariant, invariant.span));
        }
        operations
    }

    pub(super) fn program(&mut self, node: &checked::Node, instance: Instance) -> Vec<OperationId> {
        let ask = |(index, of): &(usize, Type)| Operation::Ask(instance.variable(*index), of.clone());
        let mut program = node.parameters.iter().map(|it| self.activity.operations.push(ask(it))).collect_vec();
        for argument in node.outputs.iter().flat_map(|(_, arguments)| arguments) {
            let term = self.term(&argument.term, instance);
            program.extend(self.division(&term, node.name.span));
            let shown = self.formula(term, None);
            program.push(self.activity.operations.push(Operation::Show(shown)));
        }
        for effect in &node.effects {
            if let Effect::Assign { variable, value, is_safe, span } = effect {
                let value = self.term(value, instance);
                program.extend(self.assignment(instance.variable(*variable), value, *is_safe, *span));
            }
        }
        if !node.parameters.is_empty() || !node.effects.is_empty() {
            program.extend(self.invariants(instance));
        }
        program
    }

    /// Gives every variable of an instance its first value. The tester chooses the inputs, unless a call does.
    pub(super) fn opening(&mut self, instance: Instance, inputs: &[usize], site: Option<Site>) -> Vec<OperationId> {
        let mut program = Vec::new();
        for (index, variable) in instance.machine.variables.iter().enumerate() {
            let (id, of) = (instance.variable(index), &variable.of);
            let call = site.and_then(|site| Some((&site.node.call.as_ref()?.1, site.within)));
            match (inputs.iter().position(|&input| input == index), call) {
                (Some(_), None) => {
                    self.activity.inputs.push(id);
                    program.push(self.activity.operations.push(Operation::Ask(id, of.clone())));
                }
                (Some(input), Some((arguments, caller))) => {
                    let (argument, span) = &arguments[input];
                    let is_safe = *of == Type::UNRANGED || of.hull(&argument.of).as_ref() == Some(of);
                    program.extend(self.assignment(id, self.term(&argument.term, caller), is_safe, *span));
                }
                (None, _) => {
                    let is_safe = variable.initial.constant().is_some();
                    program.extend(self.assignment(id, variable.initial.clone(), is_safe, variable.span));
                }
            }
        }
        program.extend(self.invariants(instance));
        program
    }
}
