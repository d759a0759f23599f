//! The checked spec, and the order in which its items are checked.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::composition::{compose, missing_part};
use super::condition::ConditionReader;
use super::names::{duplicate, unknown};
use super::product::{check_not_void, check_product};
use super::scope::Scope;
use super::typing::Typing;
use super::written::check_test;
use super::{Machine, Product, Program, Settings, Unit, UnitRole, WrittenTest, feature_model};
use crate::logic::{Condition, Conditions, Configurator, FeatureModel};
use crate::source::{Code, Diagnostic, Diagnostics, FileId, Span};
use crate::syntax::ast::{self, Item, ItemKind, ModelBody, Name, Notation};

pub type MachineId = crate::logic::data::Owner;

/// A product line with every name resolved.
#[derive(Debug)]
pub struct Spec {
    pub features: FeatureModel,
    pub conditions: Conditions,
    pub products: Vec<Product>,
    pub machines: PrimaryMap<MachineId, Machine>,
    pub tests: Vec<(MachineId, WrittenTest)>,
    pub suites: Vec<SuiteDeclaration>,
    /// The warnings that each file silences.
    pub allowed: Vec<(FileId, Code)>,
}

#[derive(Clone, Debug)]
pub struct SuiteDeclaration {
    pub name: Name,
    pub doc: ast::Doc,
    pub machine: MachineId,
    pub settings: Settings,
    /// Whether it is in a file that the user named, and not in one that is `use`d.
    pub is_main: bool,
}

impl Spec {
    /// Applies a setting that comes from outside the files, such as a flag.
    pub fn apply(
        &mut self,
        settings: &mut Settings,
        setting: &ast::Setting,
        exprs: &ast::Exprs,
        diagnostics: &mut Diagnostics,
    ) {
        settings.apply(setting, exprs, &self.features, &mut ConditionReader::new(&mut self.conditions, diagnostics));
    }
}

/// Checks a program. If `diagnostics` has errors afterwards, the spec is only as much as could be understood.
pub fn check(program: &Program, diagnostics: &mut Diagnostics) -> Spec {
    let trees: Vec<&ast::File> = program.units.values().map(|unit| &*unit.tree).collect();
    let errors_before = diagnostics.errors();
    let (features, mut conditions) = feature_model(&trees, diagnostics);
    let mut products = Vec::new();
    if diagnostics.errors() == errors_before {
        let mut configurator = Configurator::new(&features, &conditions, Condition::TRUE);
        if diagnostics.ok(check_not_void(&features, &conditions, &mut configurator)).is_some() {
            let mut reader = ConditionReader::new(&mut conditions, diagnostics);
            for (_, item) in program.items() {
                if let ItemKind::Product(product) = &item.kind {
                    products.extend(check_product(product, program, &features, &mut configurator, &mut reader));
                }
            }
        }
    }
    let Found { machines, tests, suites, allowed, .. } = check_items(program, &features, &mut conditions, diagnostics);
    Spec { features, conditions, products, machines, tests, suites, allowed }
}

/// Checks every item but features, constraints and products.
pub(super) fn check_items(
    program: &Program,
    features: &FeatureModel,
    conditions: &mut Conditions,
    diagnostics: &mut Diagnostics,
) -> Found {
    let (items, reader) = (|| program.items(), ConditionReader::new(conditions, diagnostics));
    let mut checker = Items {
        program,
        features,
        reader,
        declared: FxHashMap::default(),
        scope: Scope::default(),
        bodies: Vec::new(),
        callees: FxHashMap::default(),
        found: Found::default(),
    };
    items().for_each(|(unit, item)| checker.definition(unit, item));
    items().for_each(|(unit, item)| checker.declaration(unit, item));
    checker.bodies();
    items().for_each(|(unit, item)| checker.use_of_model(unit, item));
    checker.found
}

#[derive(Default)]
pub(super) struct Found {
    machines: PrimaryMap<MachineId, Machine>,
    /// Every model's name; one that could not be checked has no id.
    models: FxHashMap<SmolStr, Option<MachineId>>,
    tests: Vec<(MachineId, WrittenTest)>,
    suites: Vec<SuiteDeclaration>,
    pub allowed: Vec<(FileId, Code)>,
}

struct Items<'a> {
    program: &'a Program,
    features: &'a FeatureModel,
    reader: ConditionReader<'a>,
    declared: FxHashMap<(&'static str, SmolStr), Span>,
    /// The definitions outside any machine.
    scope: Scope,
    /// The machines that are declared and not yet defined, each with the file that its body is in.
    bodies: Vec<(MachineId, &'a Unit, Written<'a>)>,
    /// By their names in another tool's file, the activities that an `activity ... from` that file calls.
    callees: FxHashMap<FileId, FxHashMap<SmolStr, Option<MachineId>>>,
    found: Found,
}

#[derive(Clone, Copy)]
enum Written<'a> {
    Members(&'a [ast::Member]),
    Parts(&'a [Name]),
}

impl<'a> Items<'a> {
    fn definition(&mut self, unit: &Unit, item: &Item) {
        if let ItemKind::Definition(definition) = &item.kind {
            let mut typing = Typing {
                features: self.features,
                reader: &mut self.reader,
                exprs: &unit.tree.exprs,
                scopes: Vec::new(),
            };
            self.scope.define(definition, &mut typing);
        }
    }

    fn declaration(&mut self, unit: &'a Unit, item: &'a Item) {
        match &item.kind {
            ItemKind::Allow(codes) => codes.iter().for_each(|code| self.allow(code)),
            ItemKind::Product(product) => _ = self.is_first("product", &product.name),
            ItemKind::Model(model) if self.is_first("model", &model.name) => {
                let id = self.model(unit, item, model).map(|machine| self.found.machines.push(machine));
                self.found.models.insert(model.name.text.clone(), id);
                if let (ModelBody::From(path), Notation::Activity) = (&model.body, model.notation) {
                    self.declare_callees(path);
                }
            }
            _ => {}
        }
    }

    fn declare_callees(&mut self, path: &Name) {
        let unit = self.program.models.get(&path.span).map(|&unit| &self.program.units[unit]);
        let Some(unit) = unit.filter(|unit| !unit.is_spl && !self.callees.contains_key(&unit.file)) else { return };
        for item in unit.tree.items.iter().skip(1) {
            if let ItemKind::Model(model) = &item.kind {
                let id = self.model(unit, item, model).map(|machine| self.found.machines.push(machine));
                self.callees.entry(unit.file).or_default().insert(model.name.text.clone(), id);
            }
        }
    }

    fn use_of_model(&mut self, unit: &Unit, item: &Item) {
        match &item.kind {
            ItemKind::Test(test) if self.is_first("test", &test.name) => {
                let Some(id) = self.find_model(&test.model) else { return };
                let machines = &self.found.machines;
                let scopes =
                    machines[id].parts.iter().map(|&(part, _)| &machines[part].scope).chain([&self.scope]).collect();
                let mut typing =
                    Typing { features: self.features, reader: &mut self.reader, exprs: &unit.tree.exprs, scopes };
                let checked = check_test(test, &item.doc, &machines[id], &mut typing);
                self.found.tests.extend(checked.map(|test| (id, test)));
            }
            ItemKind::Suite(suite) if self.is_first("suite", &suite.name) => {
                let Some(machine) = self.find_model(&suite.model) else { return };
                let mut settings = self.found.machines[machine].defaults.clone();
                settings.apply_all(&suite.settings, &unit.tree.exprs, self.features, &mut self.reader);
                let (name, doc, is_main) = (suite.name.clone(), item.doc.clone(), unit.role == UnitRole::Main);
                self.found.suites.push(SuiteDeclaration { name, doc, machine, settings, is_main });
            }
            _ => {}
        }
    }

    fn model(&mut self, unit: &'a Unit, item: &Item, model: &'a ast::Model) -> Option<Machine> {
        let (body_unit, body) = match &model.body {
            ModelBody::Members(members) => (unit, Written::Members(members)),
            ModelBody::From(path) => {
                self.imported_members(path, model.notation).map(|(unit, members)| (unit, Written::Members(members)))?
            }
            ModelBody::Parts(names) => (unit, Written::Parts(names)),
        };
        let id = self.found.machines.next_key();
        let mut typing = Typing {
            features: self.features,
            reader: &mut self.reader,
            exprs: &unit.tree.exprs,
            scopes: vec![&self.scope],
        };
        let mut machine = Machine::new(model.name.clone(), model.notation, typing.marks(&model.clauses));
        if let Written::Members(members) = body {
            let typing = &mut Typing { exprs: &body_unit.tree.exprs, ..typing };
            match model.notation {
                Notation::Machine => machine.declare(id, members, typing),

                Notation::Net => machine.declare_net(id, members, typing),

                Notation::Activity => machine.declare_activity(id, members, typing),

                Notation::Entity => machine.declare_entity(id, members, typing),
            }
        }
        self.bodies.push((id, body_unit, body));
        (machine.doc, machine.is_main) = (item.doc.clone(), unit.role == UnitRole::Main);
        // An importer states its format's defaults as a suite.
        if !body_unit.is_spl {
            for item in &body_unit.tree.items {
                if let ItemKind::Suite(suite) = &item.kind {
                    machine.defaults.apply_all(&suite.settings, &body_unit.tree.exprs, self.features, &mut self.reader);
                }
            }
        }
        Some(machine)
    }

    fn bodies(&mut self) {
        let (bodies, mut published) = (std::mem::take(&mut self.bodies), Scope::default());
        if bodies.iter().any(|(_, unit, _)| unit.tree.exprs.has_paths()) {
            self.found.machines.iter().for_each(|(id, machine)| machine.publish(id, &mut published));
        }
        let mut wholes = Vec::new();
        for (id, unit, body) in bodies {
            let mut typing = Typing {
                features: self.features,
                reader: &mut self.reader,
                exprs: &unit.tree.exprs,
                scopes: vec![&self.scope, &published],
            };
            match body {
                Written::Members(members) if self.found.machines[id].activity().is_some() => {
                    let models = self.callees.get(&unit.file).unwrap_or(&self.found.models);
                    super::activity::define((id, members), (&mut self.found.machines, models), &mut typing)
                }
                Written::Members(_) if self.found.machines[id].net().is_some() => {}
                Written::Members(members) => self.found.machines[id].define(id, members, &mut typing),
                Written::Parts(names) => wholes.push((
                    id,
                    names.iter().filter_map(|name| Some((self.find_model(name)?, name))).collect::<Vec<_>>(),
                )),
            }
        }
        let machines = &mut self.found.machines;
        super::activity::link(machines, self.reader.diagnostics);
        // A whole waits for those of its parts that are wholes themselves.
        while let Some(ready) = wholes
            .iter()
            .position(|(_, named)| named.iter().all(|(part, _)| wholes.iter().all(|(whole, _)| whole != part)))
        {
            let (id, named) = wholes.remove(ready);
            compose(id, &named, machines, self.reader.conditions, self.reader.diagnostics);
            named.iter().for_each(|&(part, _)| machines[part].is_part = true);
        }
        for Machine { name, .. } in wholes.iter().map(|&(id, _)| &machines[id]) {
            self.reader.diagnostics.push(
                Diagnostic::new(Code::DeliveryCycle, format!("`{}` is made of itself", name.text))
                    .label(name.span, "its parts lead back to it"),
            );
        }
        self.reader
            .diagnostics
            .extend(machines.keys().filter(|&id| !machines[id].is_part).filter_map(|id| missing_part(id, machines)));
    }

    fn allow(&mut self, name: &Name) {
        let warnings = || Code::ALL.iter().filter(|code| code.severity() == crate::source::Severity::Warning);
        match Code::parse(&name.text).filter(|code| warnings().any(|warning| warning == code)) {
            Some(code) => self.found.allowed.push((name.span.file, code)),
            None => self.reader.diagnostics.push(
                Diagnostic::new(Code::UnknownName, format!("there is no warning `{}`", name.text))
                    .label(name.span, "only a warning's code, such as `W012`, can be allowed"),
            ),
        }
    }

    fn is_first(&mut self, what: &'static str, name: &Name) -> bool {
        let first = *self.declared.entry((what, name.text.clone())).or_insert(name.span);
        if first != name.span {
            self.reader.diagnostics.push(duplicate(what, name, first));
        }
        first == name.span
    }

    fn find_model(&mut self, name: &Name) -> Option<MachineId> {
        let found = self.found.models.get(&name.text);
        if found.is_none() {
            self.reader.diagnostics.push(unknown("model", name, self.found.models.keys().map(SmolStr::as_str)));
        }
        *found?
    }

    fn imported_members(&mut self, path: &Name, wanted: Notation) -> Option<(&'a Unit, &'a [ast::Member])> {
        let unit = &self.program.units[*self.program.models.get(&path.span)?];
        let members = unit.tree.items.iter().find_map(|item| match &item.kind {
            ItemKind::Model(ast::Model { notation, body: ModelBody::Members(members), .. }) if *notation == wanted => {
                Some(&members[..])
            }
            _ => None,
        });
        if members.is_none() {
            let error = Diagnostic::new(Code::WrongType, format!("`{}` holds no {wanted}", path.text));
            self.reader.diagnostics.push(error.label(path.span, "a feature model goes after `features from`"));
        }
        Some((unit, members?))
    }
}
