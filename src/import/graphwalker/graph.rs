//! The vertices and edges of all of a file's models, with their ids resolved and the blocked ones left out.

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::json::{Json, Object, Text};
use super::variables::Scope;
use crate::import::reader::{Read, Reader, error, malformed};
use crate::source::{Code, Diagnostic, Span, closest};
use crate::syntax::ast::{Doc, Name};

const MODEL_KEYS: &[&str] =
    &["id", "name", "generator", "startElementId", "actions", "vertices", "edges", "properties", "editor"];
const ELEMENT_KEYS: &[&str] = &["id", "name", "actions", "requirements", "properties"];
const EDGE_KEYS: &[&str] = &["sourceVertexId", "targetVertexId", "guard", "weight", "dependency"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VertexId(u32);
cranelift_entity::entity_impl!(VertexId);

#[derive(Default)]
pub struct Graph<'a> {
    pub vertices: PrimaryMap<VertexId, Vertex<'a>>,
    pub edges: Vec<Edge<'a>>,
    /// The models' own actions, which run before the walk.
    pub actions: Vec<(Scope, Text<'a>)>,
    pub start: Option<Start>,
}

#[derive(Clone, Copy)]
pub enum Start {
    Vertex(VertexId),
    /// Its place in [`Graph::edges`].
    Edge(usize),
}

/// What vertices and edges both have.
pub struct Element<'a> {
    pub id: Option<Name>,
    pub name: Option<Name>,
    pub scope: Scope,
    pub actions: Vec<Text<'a>>,
    pub requirements: Vec<Name>,
    pub doc: Doc,
    /// That of its name, or else of its id.
    pub span: Span,
}

pub struct Vertex<'a> {
    pub element: Element<'a>,
    pub shared_state: Option<Name>,
}

pub struct Edge<'a> {
    pub element: Element<'a>,
    /// Only the start edge may have none.
    pub source: Option<VertexId>,
    pub target: VertexId,
    pub guard: Option<Text<'a>>,
    /// The probability of taking it, above 0.
    pub weight: Option<f64>,
}

/// A model's vertices by their ids, with `None` for a blocked one.
type Ids = FxHashMap<SmolStr, Option<VertexId>>;

impl<'a> Graph<'a> {
    pub fn add_model(&mut self, model: Json<'a>, scope: Scope, reader: &mut Reader) -> Read<()> {
        let model = model.object()?;
        if !model.list("requirements")?.is_empty() {
            reader.ignore(model.json.span(), "only vertices and edges can have `requirements`");
        }
        check_keys(&model, [MODEL_KEYS, &["requirements"]], "model", reader);
        self.actions.extend(texts(&model, "actions")?.into_iter().map(|action| (scope, action)));
        let mut start = model.name("startElementId")?;
        if let Some(later) = start.take_if(|_| self.start.is_some()) {
            reader.sloppy(later.span, "an earlier model has a start element too", "tests start at the earlier one");
        }
        let ids = self.add_vertices(&model, scope, reader)?;
        self.start = self.start.or(start.as_ref().and_then(|start| *ids.get(&start.text)?).map(Start::Vertex));
        for edge in model.list("edges")? {
            let Some(edge) = read_edge(&edge.object()?, scope, &ids, reader)? else { continue };
            let is_named =
                edge.element.id.as_ref().zip(start.as_ref()).is_some_and(|(id, start)| id.text == start.text);
            if is_named && self.start.is_none() {
                self.start = Some(Start::Edge(self.edges.len()));
            } else if edge.source.is_none() {
                reader.sloppy(edge.element.span, "this edge has no source, and is not the start", "left out");
                continue;
            }
            self.edges.push(edge);
        }
        match start.filter(|_| self.start.is_none()) {
            Some(Name { text, span }) => {
                let label = "this model has no such vertex or edge, or it is blocked";
                Err(error(Code::InitialState, span, format!("tests cannot start at `{text}`"), label))
            }
            None => Ok(()),
        }
    }

    /// A shared state leads only to other models, so one that a single model has joins nothing.
    pub fn drop_unshared_states(&mut self, reader: &mut Reader) {
        /// Each search for a misspelling reads every name.
        const MOST_SEARCHES: usize = 100;
        let sharing = self.vertices.values().filter_map(|it| Some((it.shared_state.clone()?.text, it.element.scope)));
        let (scopes, mut searches) = (sharing.unique().into_group_map(), 0..MOST_SEARCHES);
        for vertex in self.vertices.values_mut() {
            let Some(name) = vertex.shared_state.take_if(|name| scopes[&name.text].len() == 1) else { continue };
            let elsewhere = scopes.iter().filter(|(_, scopes)| scopes[..] != [vertex.element.scope]);
            if let Some(near) = searches.next().and_then(|_| closest(&name.text, elsewhere.map(|it| it.0.as_str()))) {
                let message = format!("no other model shares `{}`, though one has `{near}`", name.text);
                reader.sloppy(name.span, message, "joined to nothing");
            }
        }
    }

    fn add_vertices(&mut self, model: &Object<'a>, scope: Scope, reader: &mut Reader) -> Read<Ids> {
        let (mut ids, mut places) = (Ids::default(), FxHashMap::default());
        for vertex in model.list("vertices")? {
            let vertex = vertex.object()?;
            check_keys(&vertex, [ELEMENT_KEYS, &["sharedState"]], "vertex", reader);
            let id = required(&vertex, "id", "vertex")?;
            if let Some(first) = places.insert(id.text.clone(), id.span) {
                let error = Diagnostic::new(Code::Duplicate, format!("two vertices have the id `{}`", id.text));
                return Err(error.label(id.span, "the second").label(first, "the first").into());
            }
            let shared_state = vertex.name("sharedState")?;
            let element = read_element(&vertex, scope, reader)?;
            ids.insert(id.text, element.map(|element| self.vertices.push(Vertex { element, shared_state })));
        }
        Ok(ids)
    }
}

/// `None` if it or one of its ends is blocked.
fn read_edge<'a>(edge: &Object<'a>, scope: Scope, ids: &Ids, reader: &mut Reader) -> Read<Option<Edge<'a>>> {
    check_keys(edge, [ELEMENT_KEYS, EDGE_KEYS], "edge", reader);
    let Some(element) = read_element(edge, scope, reader)? else { return Ok(None) };
    let vertex = |id: Name| {
        let message = format!("this model has no vertex with the id `{}`", id.text);
        ids.get(&id.text).copied().ok_or_else(|| error(Code::UnknownName, id.span, message, "not in its `vertices`"))
    };
    let source = edge.name("sourceVertexId")?.map(vertex).transpose()?;
    let (Some(target), None | Some(Some(_))) = (vertex(required(edge, "targetVertexId", "edge")?)?, source) else {
        return Ok(None);
    };
    let weight = edge.name("weight")?.map(|Name { text, span }| {
        let weight = text.parse().ok().filter(|weight: &f64| (0.0..=1.0).contains(weight));
        weight.ok_or_else(|| error(Code::InvalidValue, span, "a weight is a number from 0 to 1", "found this instead"))
    });
    let weight = weight.transpose()?.filter(|&weight| weight > 0.0);
    Ok(Some(Edge { element, source: source.flatten(), target, guard: edge.text("guard")?, weight }))
}

/// `None` if it is blocked.
fn read_element<'a>(object: &Object<'a>, scope: Scope, reader: &mut Reader) -> Read<Option<Element<'a>>> {
    let (id, name) = (object.name("id")?, object.name("name")?);
    let shown = name.as_ref().or(id.as_ref());
    let span = shown.map_or(object.json.span(), |name| name.span);
    // Some versions of GraphWalker's editor write no properties as `[]`.
    let properties = object.get("properties").and_then(|properties| properties.object().ok());
    let property = |key| properties.as_ref()?.get(key);
    if property("blocked").is_some_and(Json::is_true) {
        let what = shown.map_or("this edge".to_owned(), |name| format!("`{}`", name.text));
        let reading = if object.get("targetVertexId").is_some() { "left out" } else { "left out, with its edges" };
        reader.sloppy(span, format!("{what} is blocked"), reading);
        return Ok(None);
    }
    let description = property("description").and_then(|text| text.text().ok());
    let doc = description.map(|text| text.as_str().lines().map(str::trim).join("\n")).filter(|text| !text.is_empty());
    let requirements = texts(object, "requirements")?.iter().map(Text::name).collect();
    Ok(Some(Element {
        id,
        name,
        scope,
        actions: texts(object, "actions")?,
        requirements,
        doc: doc.map(Into::into),
        span,
    }))
}

/// Those of a list's strings that are not blank.
fn texts<'a>(object: &Object<'a>, key: &str) -> Read<Vec<Text<'a>>> {
    object.list(key)?.into_iter().map(Json::text).filter_ok(|text| !text.as_str().is_empty()).collect()
}

fn required(object: &Object, key: &str, what: &str) -> Read<Name> {
    let missing =
        || malformed(object.json.span(), format!("this {what} has no `{key}`"), format!("every {what} needs one"));
    object.name(key)?.ok_or_else(missing)
}

fn check_keys(object: &Object, known: [&[&str]; 2], what: &str, reader: &mut Reader) {
    for key in object.keys().filter(|key| !known.iter().any(|keys| keys.contains(&key.as_str()))) {
        reader.ignore(key.name().span, format!("a GraphWalker {what} has no key `{}`", key.as_str()));
    }
}
