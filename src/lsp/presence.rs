//! The condition under which a product can reach some goals.
//!
//! Take a product that nothing known so far decides. If it gets to a goal, so does every product that has its path. If
//! not, a product that does must open one of the legs that stopped it. Either fact rules that product out of the next
//! round, and when none is left the paths' conditions together are exact. A round is one search and one SAT call; there
//! can be exponentially many, so their number is limited.

use itertools::Itertools;

use crate::explore::{Exploration, Game, Graph, Refusals};
use crate::generate::reach::Distances;
use crate::goals::{Course, Goal, Goals, LegId, Scope, Side};
use crate::ir::Model;
use crate::logic::{Answer, Budget, Clauses, Condition, Conditions, Configurator, FeatureModel, Simplifier};

const MOST_ROUNDS: usize = 256;

pub struct Presence {
    /// Every valid product that satisfies this gets there.
    pub condition: Condition,
    /// Whether no other does.
    pub is_exact: bool,
}

pub fn presence(
    model: &Model,
    wanted: &[Goal],
    features: &FeatureModel,
    conditions: &mut Conditions,
    budget: &mut Budget,
) -> Presence {
    let graph = Graph::new(model, conditions, &Exploration::new(features, Refusals::Omitted));
    let Presence { condition, mut is_exact } = in_graph((model, &graph), wanted, features, conditions, budget);
    if !graph.is_whole {
        // The skeleton has every way of the model and more, so it bounds the products from above.
        is_exact = Game::of(model).is_none() && {
            let most = in_graph((model, &Graph::skeleton(model, conditions)), wanted, features, conditions, budget);
            let between = conditions.and([most.condition, !condition]);
            most.is_exact
                && Configurator::new(features, conditions, Condition::TRUE).find(conditions, between).is_unsat()
        };
    }
    Presence { condition: Simplifier::new(features, conditions).simplify(conditions, condition), is_exact }
}

fn in_graph(
    (model, graph): (&Model, &Graph),
    wanted: &[Goal],
    features: &FeatureModel,
    conditions: &mut Conditions,
    budget: &mut Budget,
) -> Presence {
    let goals = Goals::elements(model, graph);
    let course = Course::new(&goals, &Scope::anywhere(), &[]);
    let targets = wanted.iter().filter_map(|&goal| goals.id(goal)).flat_map(|goal| &course.legs_of[goal]).collect_vec();
    let (mut undecided, mut ways) = (Configurator::new(features, conditions, Condition::TRUE), Vec::new());
    let mut is_exact = false;
    for _ in 0..MOST_ROUNDS {
        let answer = undecided.solve(&[]);
        is_exact = answer.is_unsat();
        let Answer::Sat(product) = answer else { break };
        let holds = conditions.evaluate(std::slice::from_ref(&product));
        let is_open = |leg: LegId| holds(course.legs[leg].condition) & 1 == 1;
        let reached = Distances::new(&course, Course::start(), Side::After, is_open);
        let steps_to = |leg: LegId| reached.get(course.legs[leg].from);
        let nearest =
            targets.iter().filter(|&&&leg| is_open(leg)).filter_map(|&&leg| Some((steps_to(leg)?, leg))).min();
        let still_undecided = if let Some((_, last)) = nearest {
            let walk = reached.walk(&course, course.legs[last].from).into_iter().chain([last]);
            ways.push(conditions.and(walk.map(|leg| course.legs[leg].condition)));
            !ways[ways.len() - 1]
        } else {
            let leads_on = course.legs.keys().filter(|&leg| reached.get(course.legs[leg].to).is_none());
            let stopping = leads_on.chain(targets.iter().map(|&&leg| leg)).filter(|&leg| steps_to(leg).is_some());
            conditions.or(stopping.map(|leg| course.legs[leg].condition))
        };
        let literal = undecided.literal(conditions, still_undecided);
        undecided.add_clause(&[literal]);
        if !budget.spend(course.legs.len() + undecided.take_work()) {
            break;
        }
    }
    Presence { condition: conditions.or(ways), is_exact }
}
