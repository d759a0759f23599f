//! The declarations part and the constraints part: Rules 7 to 9 of the paper's Algorithm 3.3.

use itertools::Itertools;

use super::Mp;
use super::expression::{Code, Literal, alternative};
use crate::emit::tbe::{Id, Pdu, Sort, Tbe, wildcard_name};

const TYPES: [(&str, &str); 5] = [
    ("Names", "SEQUENCE OF GeneralString"),
    ("Window", "SEQUENCE { earliest INTEGER, latest INTEGER }"),
    ("Outcome", "ENUMERATED { e_accepted(0), e_refused(1), e_wrong(2), e_either(3) }"),
    ("Result", "ENUMERATED { e_pass(0), e_inconc(1), e_fail(2), e_error(3) }"),
    (
        "Stimulus",
        "CHOICE { reset [0] SEQUENCE { test GeneralString, names Names, inputs Message }, \
         action [1] SEQUENCE { content Message, given Names }, check [2] Message, \
         configure [3] SEQUENCE { on Names, off Names } }",
    ),
];

const PARAMETERS: [(&str, &str); 3] = [
    ("PX_TIMEOUT", "Microseconds to wait for an answer, or for an output that no timer governs"),
    ("PX_SLACK", "Microseconds by which a timer may be seen to expire late"),
    ("PX_SETTLE", "Microseconds to listen for a stray output at the end of an entity's test"),
];

const VARIABLES: [[&str; 3]; 11] = [
    ["vc_inputNames", "Names", "{}"],
    ["vc_inputs", "Message", "unknown \"\""],
    ["vc_seen", "Message", ""],
    ["vc_now", "Window", "{ earliest 0, latest 0 }"],
    ["vc_clock", "INTEGER", "0"],
    ["vc_due", "INTEGER", "0"],
    ["vc_race", "INTEGER", "-1"],
    ["vc_doubt", "BOOLEAN", "FALSE"],
    ["v_order", "Order", ""],
    ["v_outcome", "Outcome", ""],
    ["v_result", "Result", ""],
];

const TIMERS: [(&str, &str); 3] = [("t_clock", "100000000000000"), ("t_guard", ""), ("t_answer", "PX_TIMEOUT")];

const ASPS: [(&str, &str); 3] = [
    ("Request", "SEQUENCE { content Stimulus }"),
    ("Answer", "SEQUENCE { outcome Outcome }"),
    ("Output", "SEQUENCE { content Message }"),
];

const CMS: [(&str, &str); 4] = [
    ("Order", "SEQUENCE { request Stimulus, expected Outcome, otherwise Result }"),
    ("Report", "SEQUENCE { result Result, outcome Outcome }"),
    ("Seen", "SEQUENCE { content Message }"),
    ("Stop", "NULL"),
];

/// Each with its type and value.
const TYPE_CONSTRAINTS: [[&str; 3]; 4] = [
    [
        "c_reset(p_test: GeneralString; p_names: Names; p_inputs: Message)",
        "Stimulus",
        "reset { test p_test, names p_names, inputs p_inputs }",
    ],
    ["c_action(p_input: Message; p_given: Names)", "Stimulus", "action { content p_input, given p_given }"],
    ["c_check(p_check: Message)", "Stimulus", "check p_check"],
    ["c_configure(p_on, p_off: Names)", "Stimulus", "configure { on p_on, off p_off }"],
];

const ASP_CONSTRAINTS: [[&str; 3]; 3] = [
    ["asp_request(p_request: Stimulus)", "Request", "{ content p_request }"],
    ["asp_anyAnswer", "Answer", "{ outcome ? }"],
    ["asp_anyOutput", "Output", "{ content ? }"],
];

const CM_CONSTRAINTS: [[&str; 3]; 6] = [
    [
        "cm_order(p_request: Stimulus; p_expected: Outcome; p_otherwise: Result)",
        "Order",
        "{ request p_request, expected p_expected, otherwise p_otherwise }",
    ],
    ["cm_anyOrder", "Order", "{ request ?, expected ?, otherwise ? }"],
    ["cm_report(p_result: Result; p_outcome: Outcome)", "Report", "{ result p_result, outcome p_outcome }"],
    ["cm_anyReport", "Report", "{ result ?, outcome ? }"],
    ["cm_seen(p_output: Message)", "Seen", "{ content p_output }"],
    ["cm_stop", "Stop", "NULL"],
];

fn type_of(sort: Sort) -> &'static str {
    match sort {
        Sort::Boolean => "BOOLEAN",
        Sort::Integer => "INTEGER",
        Sort::Number => "VisibleString",
        Sort::Text => "GeneralString",
        Sort::Window => "Window",
    }
}

pub fn declare(tbe: &Tbe, mp: &mut Mp) {
    mp.part("TS_TypeDefs", |mp| {
        mp.part("ASN1_TypeDefs", |mp| {
            for (name, definition) in TYPES {
                mp.table("ASN1_TypeDef", |mp| {
                    mp.field("ASN1_TypeId", name);
                    mp.asn1("ASN1_TypeDefinition", definition);
                });
            }
        });
    });
    declare_data(tbe, mp);
    declare_points(tbe, mp);
    mp.rows("TimerDcls", "TimerDcl", TIMERS, |mp, (timer, duration)| {
        mp.field("TimerId", timer);
        mp.field("Duration", duration);
        mp.field("Unit", "us");
    });
    declare_components(tbe, mp);
    let fixed = |(name, definition): (&str, &str)| (name.to_owned(), definition.to_owned(), String::new());
    define("ASP", ASPS.map(fixed), mp);
    define("PDU", pdus(tbe), mp);
    define("CM", CMS.map(fixed), mp);
}

fn declare_data(tbe: &Tbe, mp: &mut Mp) {
    let features = tbe.features.iter().map(|(id, name)| (id.as_str(), "BOOLEAN", Literal(name).to_string()));
    let parameters = features.chain(PARAMETERS.map(|(id, meaning)| (id, "INTEGER", meaning.to_owned())));
    mp.rows("TS_ParDcls", "TS_ParDcl", parameters, |mp, (id, of, meaning)| {
        mp.field("TS_ParId", id);
        mp.field("TS_ParType", of);
        mp.text("PICS_PIXITref", &meaning);
    });
    mp.rows("SelectExprDefs", "SelectExprDef", &tbe.cases, |mp, case| {
        mp.field("SelectExprId", format_args!("S{}", case.id));
        mp.field("SelectExpr", Code(tbe, &case.condition));
    });
    let own = tbe.variables.iter().map(|(id, &sort)| [id.as_str(), type_of(sort), ""]);
    mp.rows("TC_VarDcls", "TC_VarDcl", VARIABLES.into_iter().chain(own), |mp, [id, of, value]| {
        mp.field("TC_VarId", id);
        mp.field("TC_VarType", of);
        mp.field("TC_VarValue", value);
    });
}

fn declare_points(tbe: &Tbe, mp: &mut Mp) {
    mp.rows("PCO_TypeDcls", "PCO_TypeDcl", ["Gate"], |mp, name| {
        mp.field("PCO_TypeId", name);
        mp.field("PCO_Role", "LT");
    });
    mp.rows("PCO_Dcls", "PCO_Dcl", &tbe.gates, |mp, (gate, name)| {
        mp.field("PCO_Id", format_args!("PCO_{gate}"));
        mp.field("PCO_TypeId", "Gate");
        mp.field("PCO_Role", "LT");
        mp.text("Comment", &Literal(name).to_string());
    });
    mp.rows("CP_Dcls", "CP_Dcl", tbe.gates.keys().flat_map(points), |mp, point| mp.field("CP_Id", point));
}

fn points(gate: &Id) -> [String; 2] {
    [format!("CP_{gate}"), format!("CO_{gate}")]
}

fn declare_components(tbe: &Tbe, mp: &mut Mp) {
    let main = ("Main".to_owned(), "MTC", None, tbe.gates.keys().flat_map(points).collect_vec());
    let parallel = |gate: &Id| (format!("PTC_{gate}"), "PTC", Some(format!("PCO_{gate}")), points(gate).to_vec());
    let components = [main].into_iter().chain(tbe.gates.keys().map(parallel)).collect_vec();
    mp.rows("TCompDcls", "TCompDcl", &components, |mp, (name, role, pco, cps)| {
        mp.field("TCompId", name);
        mp.field("C_Role", role);
        mp.field("NumOf_PCOs", pco.iter().count());
        mp.field("NumOf_CPs", cps.len());
    });
    let uses = |mp: &mut Mp| {
        for (name, _, pco, cps) in &components {
            mp.part("TCompConfigInfo", |mp| {
                mp.field("TCompUsed", name);
                mp.field("PCOs_Used", pco.as_deref().unwrap_or_default());
                mp.field("CPs_Used", cps.join(", "));
            });
        }
    };
    mp.part("TCompConfigDcls", |mp| {
        mp.table("TCompConfigDcl", |mp| {
            mp.field("TCompConfigId", "Gates");
            mp.part("TCompConfigInfos", uses);
        });
    });
}

/// A type for each message, with the model's name for it, and `Message` for any of them.
fn pdus(tbe: &Tbe) -> Vec<(String, String, String)> {
    let name = |id: &Id| format!("PDU{}", &id[1..]);
    let each = tbe.messages.iter().map(|(id, pdu)| {
        let fields = pdu.fields.iter().map(|(field, sort)| format!(" {field} {}", type_of(*sort))).join(",");
        (name(id), format!("SEQUENCE {{{fields} }}"), Literal(&pdu.name).to_string())
    });
    let choices =
        tbe.messages.keys().zip(1..).map(|(id, tag)| format!(",\n    {} [{tag}] {}", alternative(id), name(id)));
    let any = format!("CHOICE {{\n    unknown [0] GeneralString{} }}", choices.format(""));
    each.chain([("Message".to_owned(), any, String::new())]).collect()
}

fn define(kind: &str, types: impl IntoIterator<Item = (String, String, String)>, mp: &mut Mp) {
    let each = |mp: &mut Mp| {
        for (name, definition, comment) in types {
            mp.table(&format!("ASN1_{kind}_TypeDef"), |mp| {
                mp.field(&format!("{kind}_Id"), name);
                if kind != "CM" {
                    mp.field("PCO_Type", "Gate");
                }
                mp.text("Comment", &comment);
                mp.asn1("ASN1_TypeDefinition", &definition);
            });
        }
    };
    mp.part(&format!("{kind}_TypeDefs"), |mp| mp.part(&format!("ASN1_{kind}_TypeDefs"), each));
}

pub fn constrain(tbe: &Tbe, mp: &mut Mp) {
    let of_messages = tbe.messages.iter().flat_map(|(id, pdu)| {
        let names = [pdu.is_sent.then(|| id.to_string()), pdu.is_received.then(|| wildcard_name(id))];
        names.into_iter().flatten().map(|name| constraint(&name, id, pdu))
    });
    let of_messages = of_messages.collect_vec();
    let of_messages = of_messages.iter().map(|(heading, value)| [heading, "Message", value]).collect_vec();
    list(["TS_TypeConstraints", "ASN1_TypeConstraint", "ASN1_TypeId"], &TYPE_CONSTRAINTS, mp);
    list(["ASP_Constraints", "ASN1_ASP_Constraint", "ASP_Id"], &ASP_CONSTRAINTS, mp);
    list(["PDU_Constraints", "ASN1_PDU_Constraint", "PDU_Id"], &of_messages, mp);
    list(["CM_Constraints", "ASN1_CM_Constraint", "CM_Id"], &CM_CONSTRAINTS, mp);
}

/// The heading and the value.
fn constraint(name: &str, id: &Id, pdu: &Pdu) -> (String, String) {
    let parameters = pdu.fields.iter().map(|(field, sort)| format!("{field}: {}", type_of(*sort))).join("; ");
    let values = pdu.fields.iter().map(|(field, _)| format!(" {field} {field}")).join(",");
    let heading = if parameters.is_empty() { name.to_owned() } else { format!("{name}({parameters})") };
    (heading, format!("{} {{{values} }}", alternative(id)))
}

fn list([part, table, type_key]: [&str; 3], constraints: &[[&str; 3]], mp: &mut Mp) {
    let each = |mp: &mut Mp| {
        for [heading, of, value] in constraints {
            mp.table(table, |mp| {
                mp.field("ConsId", heading);
                mp.field(type_key, of);
                mp.field("DerivPath", "");
                mp.asn1("ASN1_ConsValue", value);
            });
        }
    };
    if !constraints.is_empty() {
        mp.part(part, |mp| mp.part(&format!("{table}s"), each));
    }
}
