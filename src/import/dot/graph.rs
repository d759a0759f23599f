//! The syntax of DOT: nodes and edges, with the attributes that matter to a machine. Subgraphs only scope defaults.

use logos::{Lexer, Logos};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::label::unescape;
use crate::import::passage::{Passage, closing_quote};
use crate::import::reader::{Read, error, malformed, too_deep};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{MAX_NESTING, Name};

const KEPT: [&str; 5] = ["label", "shape", "style", "peripheries", "initial"];

/// A name or a value, without its quotes or angle brackets, and with its escapes as written.
#[derive(Clone, Copy, Default)]
pub struct Id<'a> {
    pub text: &'a str,
    pub is_html: bool,
}

/// A value for each of [`KEPT`].
type Attributes<'a> = [Option<Id<'a>>; KEPT.len()];

pub struct Node<'a> {
    pub name: Name,
    attributes: Attributes<'a>,
}

impl<'a> Node<'a> {
    pub fn get(&self, key: &str) -> Option<Id<'a>> {
        self.attributes[KEPT.iter().position(|&kept| kept == key)?]
    }

    pub fn has(&self, key: &str, values: &[&str]) -> bool {
        self.get(key).is_some_and(|value| values.contains(&value.text))
    }
}

pub struct Edge<'a> {
    pub source: usize,
    pub target: usize,
    pub label: Option<Id<'a>>,
    pub span: Span,
    pub target_span: Span,
}

/// Nodes are in the order of their first mention.
pub struct Graph<'a> {
    pub keyword: Span,
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge<'a>>,
}

impl<'a> Graph<'a> {
    pub fn parse(text: &Passage<'a>) -> Read<Self> {
        let start = text.span(&text.text[..0]);
        let graph = Self { keyword: start, nodes: Vec::new(), edges: Vec::new() };
        let (lexer, by_name) = (Token::lexer(text.text), FxHashMap::default());
        let mut parser = Parser { text, lexer, token: None, last: start, graph, by_name };
        parser.advance()?;
        parser.file()?;
        Ok(parser.graph)
    }
}

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"[ \t\r\n\f]+")]
#[logos(skip(r"(//|#)[^\r\n]*", allow_greedy = true))]
enum Token {
    #[regex(r"([A-Za-z0-9_.]|[^\x00-\x7F])+|-[0-9.]+")]
    Word,
    #[token("\"", quoted)]
    Quoted,
    #[token("<", html)]
    Html,
    #[token("/*", comment)]
    Comment,
    #[regex(r"->|--|[{}\[\]=;,:]")]
    Sign,
}

/// Takes all up to the first byte that `closes`, if there is one.
fn bump_to(lexer: &mut Lexer<Token>, closes: impl FnMut(u8) -> bool) -> bool {
    lexer.remainder().bytes().position(closes).map(|end| lexer.bump(end + 1)).is_some()
}

fn quoted(lexer: &mut Lexer<Token>) -> bool {
    bump_to(lexer, closing_quote())
}

fn html(lexer: &mut Lexer<Token>) -> bool {
    let mut depth = 1;
    bump_to(lexer, |byte| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>');
        depth == 0
    })
}

fn comment(lexer: &mut Lexer<Token>) -> bool {
    let mut previous = 0;
    bump_to(lexer, |byte| std::mem::replace(&mut previous, byte) == b'*' && byte == b'/')
}

#[derive(Clone, Copy, Default)]
struct Defaults<'a> {
    node: Attributes<'a>,
    edge: Attributes<'a>,
}

struct Parser<'a, 't> {
    text: &'t Passage<'a>,
    lexer: Lexer<'a, Token>,
    /// `None` at the end of the file.
    token: Option<Token>,
    last: Span,
    graph: Graph<'a>,
    by_name: FxHashMap<SmolStr, usize>,
}

impl<'a> Parser<'a, '_> {
    fn span(&self) -> Span {
        self.text.span(self.lexer.slice())
    }

    fn advance(&mut self) -> Read<()> {
        self.last = self.span();
        let next = self.lexer.find(|token| *token != Ok(Token::Comment));
        self.token = next.transpose().map_err(|()| match self.lexer.slice() {
            open @ ("\"" | "<" | "/*") => {
                error(Code::InvalidToken, self.span(), format!("this `{open}` is not closed"), "the file ends first")
            }
            other => {
                error(Code::InvalidToken, self.span(), format!("unexpected `{other}`"), "put names in double quotes")
            }
        })?;
        Ok(())
    }

    /// Whether a sign or a keyword comes next. Keywords are in any letter case, and never in quotes.
    fn at(&self, word: &str) -> bool {
        self.lexer.slice().eq_ignore_ascii_case(word)
    }

    fn eat(&mut self, word: &str) -> Read<bool> {
        if self.at(word) { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn expect(&mut self, word: &str) -> Read<()> {
        if self.eat(word)? { Ok(()) } else { Err(self.unexpected(&format!("`{word}`"))) }
    }

    fn unexpected(&self, expected: &str) -> Box<Diagnostic> {
        let (span, message) = match self.token {
            None => (self.text.end(), "the file ends in the middle of the graph"),
            Some(_) => (self.span(), "this is not DOT"),
        };
        error(Code::Syntax, span, message, format!("expected {expected}"))
    }

    fn id(&mut self, expected: &str) -> Read<Id<'a>> {
        let written = self.lexer.slice();
        let text = match self.token {
            Some(Token::Word) => written,
            Some(Token::Quoted | Token::Html) => &written[1..written.len() - 1],
            _ => return Err(self.unexpected(expected)),
        };
        let is_html = self.token == Some(Token::Html);
        self.advance()?;
        Ok(Id { text, is_html })
    }

    fn file(&mut self) -> Read<()> {
        self.eat("strict")?;
        self.graph.keyword = self.span();
        if self.at("graph") {
            return Err(malformed(self.span(), "a machine's edges have a direction", "expected `digraph`"));
        }
        self.expect("digraph")?;
        self.body(Defaults::default(), 0)?;
        self.eat(";")?;
        if self.token.is_some() {
            return Err(self.unexpected("the end of the file, which holds one machine"));
        }
        Ok(())
    }

    /// A name, if there is one, and statements in braces.
    fn body(&mut self, mut defaults: Defaults<'a>, depth: u32) -> Read<()> {
        if depth > MAX_NESTING {
            return Err(too_deep(self.span()));
        }
        if !self.at("{") {
            self.id("`{`")?;
        }
        self.expect("{")?;
        while !self.eat("}")? {
            if self.eat("subgraph")? || self.at("{") {
                self.body(defaults, depth + 1)?;
                self.refuse_set_of_nodes("->")?;
            } else if self.eat("node")? {
                self.attributes(&mut defaults.node)?;
            } else if self.eat("edge")? {
                self.attributes(&mut defaults.edge)?;
            } else if self.eat("graph")? {
                self.attributes(&mut Attributes::default())?;
            } else if !self.eat(";")? && !self.eat(",")? {
                self.statement(&defaults)?;
            }
        }
        Ok(())
    }

    fn refuse_set_of_nodes(&self, sign: &str) -> Read<()> {
        if !self.at(sign) {
            return Ok(());
        }
        let message = "splc cannot read an edge from or to a subgraph";
        Err(error(Code::Unsupported, self.span(), message, "write one edge for each transition"))
    }

    /// A graph's attribute, a node, or a chain of edges.
    fn statement(&mut self, defaults: &Defaults<'a>) -> Read<()> {
        let start = self.span();
        let first = self.id("a node, an edge or `}`")?;
        if self.eat("=")? {
            return self.id("a value").map(drop);
        }
        let (mut source, chain) = (self.node(first, defaults)?, self.graph.edges.len());
        while self.eat("->")? {
            ["{", "subgraph"].into_iter().try_for_each(|sign| self.refuse_set_of_nodes(sign))?;
            let (target_span, id) = (self.span(), self.id("a node")?);
            let target = self.node(id, defaults)?;
            self.graph.edges.push(Edge { source, target, label: None, span: start, target_span });
            source = target;
        }
        let is_node = chain == self.graph.edges.len();
        let mut attributes = if is_node { self.graph.nodes[source].attributes } else { defaults.edge };
        self.attributes(&mut attributes)?;
        if is_node {
            self.graph.nodes[source].attributes = attributes;
        }
        let [label, ..] = attributes;
        for edge in &mut self.graph.edges[chain..] {
            (edge.label, edge.span) = (label, start.to(self.last));
        }
        Ok(())
    }

    /// The node with this id, past the port that may follow it.
    fn node(&mut self, id: Id<'a>, defaults: &Defaults<'a>) -> Read<usize> {
        while self.eat(":")? {
            self.id("a port")?;
        }
        let nodes = &mut self.graph.nodes;
        Ok(*self.by_name.entry(unescape(id.text)).or_insert_with_key(|name| {
            nodes.push(Node { name: Name::new(name.clone(), self.text.span(id.text)), attributes: defaults.node });
            nodes.len() - 1
        }))
    }

    fn attributes(&mut self, attributes: &mut Attributes<'a>) -> Read<()> {
        while self.eat("[")? {
            while !self.eat("]")? {
                let key = self.id("an attribute or `]`")?;
                self.expect("=")?;
                let value = self.id("a value")?;
                if let Some(place) = KEPT.iter().position(|&kept| kept == key.text) {
                    attributes[place] = Some(value);
                }
                while self.eat(",")? || self.eat(";")? {}
            }
        }
        Ok(())
    }
}
