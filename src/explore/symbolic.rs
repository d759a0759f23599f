//! Running a path's rules on unknowns, to solve for all its arguments at once.
//!
//! For a model of one part, "no arguments do it" is a proof. Several parts fire one after the other here, though their guards
//! see the same state. Either way a solution is tried on the interpreter, so no test rests on the solver being right.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::arguments::variable;
use super::guards::entry_guard;
use super::step::Firing;
use super::{Chooser, State, Stepper, Stimulus};
use crate::ir::{Effect, Rule};
use crate::logic::TooHard;
use crate::logic::data::{Leaf, Part, Problem, Term, Type, Value};

/// One step of a path: what causes it, and what fires.
pub type Link = (Stimulus, Vec<Firing>);

/// What the last step of a path is to do.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim<'t> {
    Fire,
    Fail,
    /// Its last rule is tried, whether or not it fires, where this is true.
    Meet(&'t Term),
}

/// A path from the initial state, with arguments that make its rules fire, if there are any.
pub fn solve(
    stepper: &Stepper,
    links: &[Link],
    aim: Aim,
    chooser: &mut impl Chooser,
) -> Result<Option<Vec<Link>>, TooHard> {
    let (model, state, mut problem) = (stepper.model, stepper.initial(), Problem::default());
    let initial = model.variables.keys().map(|id| stepper.value(&state, id, chooser).map(|it| problem.constant(&it)));
    let values = initial.try_collect().map_err(|_| TooHard)?;
    let mut run = Symbolic { stepper, problem, chooser, state, values, facts: Vec::new(), faults: Vec::new() };
    let types = |stimulus: &Stimulus| match stimulus {
        Stimulus::Action(action, _) => &model.signatures[*action][..],
        Stimulus::Internal(_) => &[],
    };
    let mut unknowns = Vec::new();
    for (index, (stimulus, firings)) in links.iter().enumerate() {
        let given = types(stimulus).iter().map(|of| run.problem.unknown(of)).collect_vec();
        let mut sent = Vec::<Vec<Vec<Part>>>::new();
        for firing in firings {
            let arguments = firing.cause.map_or(&given, |(firing, output)| &sent[firing][output]).clone();
            match if index + 1 == links.len() { aim } else { Aim::Fire } {
                Aim::Meet(term) if sent.len() + 1 == firings.len() => run.require(term, &arguments),
                aim => sent.push(run.fire(&model.rules[firing.rule], &arguments, aim)),
            }
        }
        unknowns.extend(given.into_iter().zip(types(stimulus)));
    }
    if aim == Aim::Fail {
        run.require_fault();
    }
    let goal = run.problem.all(&run.facts);
    let Some(mut solution) = run.problem.example(goal, &unknowns)?.map(Vec::into_iter) else { return Ok(None) };
    let solved = links.iter().map(|(stimulus, firings)| {
        let stimulus = match *stimulus {
            Stimulus::Action(action, _) => {
                Stimulus::Action(action, solution.by_ref().take(types(stimulus).len()).collect())
            }
            Stimulus::Internal(part) => Stimulus::Internal(part),
        };
        (stimulus, firings.clone())
    });
    Ok(Some(solved.collect()))
}

/// A run whose variables hold terms over its arguments.
struct Symbolic<'a, C> {
    stepper: &'a Stepper<'a>,
    problem: Problem,
    chooser: &'a mut C,
    /// Only its tokens count.
    state: State,
    values: Vec<Part>,
    facts: Vec<Part>,
    /// Truths, any of which makes the last step go wrong.
    faults: Vec<Part>,
}

impl<C: Chooser> Symbolic<'_, C> {
    fn part(&mut self, term: &Term, arguments: &[Part]) -> Part {
        self.problem.reading(term, &mut |problem, leaf| match (leaf, variable(self.stepper.model, leaf)) {
            (Leaf::Parameter(index), _) => arguments[index],
            (_, Some(variable)) => self.values[variable.index()],
            _ => {
                problem.constant(&self.stepper.read(leaf, &self.state, &[], self.chooser).unwrap_or(Value::Bool(false)))
            }
        })
    }

    fn require(&mut self, term: &Term, arguments: &[Part]) {
        let truth = self.part(term, arguments);
        self.facts.push(truth);
    }

    fn may_fail(&mut self, mishap: Option<Term>, arguments: &[Part]) {
        let fault = mishap.map(|mishap| self.part(&mishap, arguments));
        self.faults.extend(fault);
    }

    /// Requires a rule's guard, runs it, and gives the arguments that it delivers with each output.
    fn fire(&mut self, rule: &Rule, arguments: &[Part], aim: Aim) -> Vec<Vec<Part>> {
        let (model, guard) = (self.stepper.model, entry_guard(self.stepper.model, rule));
        let in_guard = (aim == Aim::Fail).then(|| guard.divides_by_zero()).flatten();
        self.require(&Term::Any(in_guard.iter().cloned().chain([guard]).collect()), arguments);
        self.may_fail(in_guard, arguments);
        let mut sent = vec![Vec::new(); rule.interaction.outputs.len()];
        for (output, terms) in rule.data.iter().flat_map(|data| data.arguments.iter().enumerate()) {
            for typed in terms {
                self.may_fail(typed.term.divides_by_zero().filter(|_| aim == Aim::Fail), arguments);
                sent[output].extend((model.parts.len() > 1).then(|| self.part(&typed.term, arguments)));
            }
        }
        if aim == Aim::Fail {
            model.unsafe_deliveries(rule).for_each(|(value, of)| self.may_fail(Some(value.outside(of)), arguments));
        }
        self.assign(rule, arguments, aim);
        self.state.tokens[model.part_of(rule.take[0])] = rule.give[0];
        sent
    }

    fn assign(&mut self, rule: &Rule, arguments: &[Part], aim: Aim) {
        let model = self.stepper.model;
        for effect in rule.data.iter().flat_map(|data| &data.effects) {
            let Effect::Assign { variable, value, is_safe, .. } = effect else { continue };
            if rule.dialogue().is_some_and(|dialogue| dialogue.is_chosen_in(value)) {
                continue;
            }
            let id = model.parts[model.part_of(rule.take[0])].variable(*variable);
            let (part, of) = (self.part(value, arguments), &model.variables[id].of);
            if aim == Aim::Fail {
                self.may_fail(value.divides_by_zero(), arguments);
                self.may_fail((*of != Type::UNRANGED).then(|| value.outside(of)), arguments);
            } else if !is_safe || *of == Type::UNRANGED {
                self.require(&value.outside(of).negated(), arguments);
            }
            self.values[id.index()] = match (of, value) {
                (&Type::Int { min, max }, Term::Compute(..)) if aim != Aim::Fail => {
                    self.problem.within(part, (min, max))
                }
                _ => part,
            };
        }
    }

    fn require_fault(&mut self) {
        for part in &self.stepper.model.parts {
            if self.chooser.has(part.condition) {
                part.invariants.iter().for_each(|it| self.may_fail(Some(it.term.clone().negated()), &[]));
            }
        }
        let faults = std::mem::take(&mut self.faults);
        self.require(&Term::Any((0..faults.len()).map(|index| Term::Leaf(Leaf::Parameter(index))).collect()), &faults);
    }
}
