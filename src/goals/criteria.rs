//! The goals that each criterion asks for.
//!
//! They are listed from the model, not from its graph, so one that nothing leads to is still accounted for.

use cranelift_entity::PrimaryMap;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashSet;

use super::goal::GoalIds;
use super::paths::{Listing, Paths, Shortfall};
use super::{Clock, Goal, GoalId, Goals, Scope, Tracks};
use crate::check::Criterion;
use crate::explore::{Graph, Landmark, Lists, cancellations};
use crate::ir::{ActionId, Model, PlaceId, Rule, RuleId, Source};
use crate::logic::Condition;
use crate::source::{Code, Diagnostic};

/// The most pairs that a suite may be asked to cover.
const MOST_PAIRS: usize = 10_000_000;

/// Which goals to list.
pub struct Inclusion<'a> {
    pub criteria: &'a [Criterion],
    pub scope: &'a Scope,
    pub effort: u32,
    /// The goals of those criteria that list their own.
    pub listings: &'a [Listing],
    /// For `interaction_paths` and `subpaths`.
    pub tracks: Option<&'a Tracks>,
    /// Whether some product can take a rule. An input that none takes in a state is no goal of `refusals`.
    pub is_taken: &'a dyn Fn(RuleId) -> bool,
}

impl<'a> Goals<'a> {
    pub fn new(model: &'a Model, graph: &'a Graph, inclusion: &Inclusion<'a>) -> Result<Self, Box<Diagnostic>> {
        let Inclusion { criteria, scope, effort, listings, tracks, .. } = *inclusion;
        let is_walked = criteria.contains(&Criterion::Paths) && tracks.is_none() && graph.runs.is_none();
        let mut paths = is_walked.then(|| Paths::new(graph, scope, effort));
        let of_tests = is_walked.then_some(Criterion::Paths).into_iter().chain(listings.iter().map(|it| it.criterion));
        let shortfalls = inclusion.shortfalls(model, graph, paths.as_ref());
        let mut list = PrimaryMap::<GoalId, Goal>::new();
        for &criterion in criteria {
            inclusion.goals_of(criterion, model, graph, &mut paths)?.into_iter().for_each(|goal| _ = list.push(goal));
        }
        graph.marks.keys().for_each(|mark| _ = list.push(Goal::Mark(mark)));
        let mut ids = GoalIds::new(&list, graph);
        // A goal of an activity can have several paths, and any of them meets it.
        for (criterion, alike) in graph.runs.iter().flat_map(|runs| runs.goals()) {
            let goals = alike.iter().filter_map(|path| Some(Goal::Path(criterion, paths.as_mut()?.insert(path))));
            let goals = goals.collect_vec();
            let id = goals.first().and_then(|first| ids.others.get(first)).copied();
            ids.others.extend(goals.into_iter().zip(id.into_iter().cycle()));
        }
        let (criteria, of_tests) = (criteria.to_vec(), of_tests.collect());
        let (round_trips, prefixes_count) = (scope.round_trips, !model.restricts_endings());
        let clock = Clock::new(list.values(), model, graph, effort);
        Ok(Self {
            model,
            graph,
            list,
            clock,
            ids,
            criteria,
            paths,
            tracks,
            of_tests,
            shortfalls,
            round_trips,
            prefixes_count,
        })
    }
}

impl Inclusion<'_> {
    /// Goals that are whole tests also go into `paths`.
    fn goals_of(
        &self,
        criterion: Criterion,
        model: &Model,
        graph: &Graph,
        paths: &mut Option<Paths>,
    ) -> Result<Vec<Goal>, Box<Diagnostic>> {
        Ok(match criterion {
            _ if graph.net.is_some() && Landmark::are_goals_of(criterion) => {
                let own = graph.landmarks.iter().filter(|(_, landmark)| landmark.criterion == criterion);
                own.map(|(id, _)| Goal::Landmark(criterion, id)).collect()
            }
            _ if Tracks::serve(criterion, model) => self.tracks.iter().flat_map(|it| it.goals(criterion)).collect(),
            Criterion::States => model.places.keys().map(Goal::State).collect(),
            Criterion::Transitions => transitions(model).collect(),
            Criterion::Actions => model.actions.keys().filter(|&it| !model.is_form(it)).map(Goal::Action).collect(),
            Criterion::Tags => model.tags.keys().map(Goal::Tag).collect(),
            Criterion::Pairs => pairs(model, self.scope)?,
            Criterion::Paths if graph.runs.is_none() => {
                paths.iter().flat_map(|paths| &paths.whole).map(|&path| Goal::Path(criterion, path)).collect()
            }
            Criterion::Refusals => refusals(model, graph, self.is_taken),
            Criterion::Unspecified => unspecified(model, self.is_taken),
            Criterion::Cancellations => {
                cancellations(model).into_iter().map(|(by, it)| Goal::Cancellation(by, it)).collect()
            }
            _ => {
                let listed = self.listings.iter().filter(|it| it.criterion == criterion).flat_map(|it| &it.paths);
                let ids = listed.map(|path| paths.get_or_insert_with(Paths::none).insert(path));
                ids.unique().map(|path| Goal::Path(criterion, path)).collect()
            }
        })
    }

    fn shortfalls(&self, model: &Model, graph: &Graph, walked: Option<&Paths>) -> Vec<(Criterion, Shortfall)> {
        let walked =
            walked.map(|it| (Criterion::Paths, it.shortfall.clone().or_else(|| Shortfall::of_graph(model, graph))));
        let listed = self.listings.iter().map(|listing| (listing.criterion, listing.shortfall.clone()));
        let on_tracks = self.criteria.iter().filter(|&&it| Tracks::serve(it, model));
        let on_tracks = on_tracks.map(|&it| (it, self.tracks.and_then(|tracks| tracks.shortfall.clone())));
        let of_landmarks = self.criteria.iter().map(|&it| (it, landmark_shortfall(model, graph, it)));
        let all = walked.into_iter().chain(listed).chain(on_tracks).chain(of_landmarks);
        all.filter_map(|(criterion, shortfall)| Some((criterion, shortfall?))).collect()
    }
}

fn transitions(model: &Model) -> impl Iterator<Item = Goal> {
    model.rules.iter().flat_map(|(id, rule)| {
        let sides = 0..rule.dialogue().map_or(0, |dialogue| dialogue.sides.len());
        [Goal::Transition(id)].into_iter().chain(sides.map(move |side| Goal::Side(id, side)))
    })
}

fn landmark_shortfall(model: &Model, graph: &Graph, criterion: Criterion) -> Option<Shortfall> {
    match criterion {
        Criterion::Markings | Criterion::Firings => Shortfall::of_graph(model, graph),
        Criterion::Reconfigurations if graph.net.as_ref()?.has_unlisted_changes => Some(Shortfall::Other {
            goal: "every other reconfiguration".to_owned(),
            reason: "one transition sets too many independent features to list the ways in which they can change"
                .into(),
        }),
        _ => None,
    }
}

fn pairs(model: &Model, scope: &Scope) -> Result<Vec<Goal>, Box<Diagnostic>> {
    let by_place = |side: fn(&Rule) -> &[PlaceId]| -> Lists<PlaceId, RuleId> {
        let pairs =
            model.rules.iter().flat_map(|(id, rule)| side(rule).iter().map(move |&place| (place, id))).collect_vec();
        Lists::grouped(model.places.len(), pairs.into_iter())
    };
    let (entering, leaving) = (by_place(|rule| &rule.give), by_place(|rule| &rule.take));
    let places = || model.places.keys().filter(|place| !(scope.round_trips && model.initial.contains(place)));
    // In a net, any transition can come next, and not only one that takes what the last gave.
    let all = model.net().map(|_| model.rules.keys().collect_vec());
    let meetings = || {
        let at_places = places().filter(|_| all.is_none()).map(|place| (&entering[place], &leaving[place]));
        at_places.chain(all.as_deref().map(|all| (all, all)))
    };
    let count: usize = meetings().map(|(before, after)| before.len() * after.len()).sum();
    if count > MOST_PAIRS {
        let error = Diagnostic::new(Code::SuiteTooLarge, format!("`{}` has {count} pairs of transitions", model.name));
        return Err(Box::new(
            error.label(model.span, format!("the limit is {MOST_PAIRS}")).help("use `cover = transitions`"),
        ));
    }
    Ok(meetings().flat_map(|(before, after)| iproduct!(before, after)).map(|(&a, &b)| Goal::Pair(a, b)).collect())
}

/// The inputs that some product takes in each state.
fn taken<'a>(model: &'a Model, is_taken: &'a dyn Fn(RuleId) -> bool) -> impl Iterator<Item = (PlaceId, ActionId)> {
    model
        .rules
        .iter()
        .filter(|&(id, _)| is_taken(id))
        .flat_map(|(_, rule)| model.openers(rule).into_iter().map(|input| (rule.take[0], input)))
}

fn refusals(model: &Model, graph: &Graph, is_taken: &dyn Fn(RuleId) -> bool) -> Vec<Goal> {
    let refused = graph.edges.values().filter(|edge| edge.is_refusal() && !edge.is_wait(model));
    let refused: FxHashSet<_> =
        refused.flat_map(|edge| iproduct!(graph.nodes[edge.from].tokens.iter().copied(), edge.input)).collect();
    let is_guarded =
        |rule: &Rule| rule.condition != Condition::TRUE || rule.data.as_ref().is_some_and(|data| data.when.is_some());
    let guarded = model
        .rules
        .values()
        .filter(|rule| !graph.is_whole && is_guarded(rule))
        .filter_map(|rule| Some((rule.take[0], rule.interaction.input?)));
    let guarded: FxHashSet<_> = guarded.filter(|&(_, input)| model.sources[input] == Source::Tester).collect();
    let goals = taken(model, is_taken).filter(|goal| refused.contains(goal) || guarded.contains(goal));
    goals.unique().map(|(place, input)| Goal::Refusal(place, input)).collect()
}

/// A state is asked only about the inputs that its own part has.
fn unspecified(model: &Model, is_taken: &dyn Fn(RuleId) -> bool) -> Vec<Goal> {
    let taken: FxHashSet<_> = taken(model, is_taken).collect();
    let inputs = model.rules.values().flat_map(|rule| iproduct!([model.part_of(rule.take[0])], model.stimuli(rule)));
    let inputs = inputs.filter(|&(_, input)| model.sources[input] == Source::Tester).unique().into_group_map();
    let all = model
        .places
        .keys()
        .flat_map(|place| inputs.get(&model.part_of(place)).into_iter().flatten().map(move |&input| (place, input)));
    all.filter(|goal| !taken.contains(goal)).map(|(place, input)| Goal::Unspecified(place, input)).collect()
}
