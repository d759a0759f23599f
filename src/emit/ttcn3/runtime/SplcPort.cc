// A test port for Eclipse Titan that speaks splc's adapter protocol: one JSON object to a line.
#include "SplcPort.hh"

#include "SplcHub.hh"

namespace Splc {

namespace {

Hub the_hub;

string utf8(const UNIVERSAL_CHARSTRING &text) {
  const OCTETSTRING octets = unichar2oct(text);
  return string(reinterpret_cast<const char *>(static_cast<const unsigned char *>(octets)), octets.lengthof());
}

UNIVERSAL_CHARSTRING universal(const string &text) {
  UNIVERSAL_CHARSTRING decoded;
  decoded.decode_utf8(text.size(), reinterpret_cast<const unsigned char *>(text.data()));
  return decoded;
}

void append(string &list, const string &item) { list += (list.empty() ? "" : ",") + item; }

string listed(const Names &names, const char *suffix = "") {
  string list;
  for (int index = 0; index < names.size_of(); index++) append(list, Json::quote(utf8(names[index])) + suffix);
  return list;
}

// With keys, as the members of an object.
string listed(const Values &values, const Names *keys = nullptr) {
  string list;
  for (int index = 0; index < values.size_of(); index++) {
    const Value &value = values[index];
    string json;
    if (value.ischosen(Value::ALT_number)) json = static_cast<const char *>(int2str(value.number()));
    if (value.ischosen(Value::ALT_truth)) json = value.truth() ? "true" : "false";
    if (value.ischosen(Value::ALT_text)) json = Json::quote(utf8(value.text()));
    if (value.ischosen(Value::ALT_other)) json = utf8(value.other());
    append(list, keys ? Json::quote(utf8((*keys)[index])) + ":" + json : json);
  }
  return list;
}

Value decoded(const Json &json) {
  Value value;
  if (json.kind == Json::WHOLE) value.number() = str2int(json.text.c_str());
  if (json.kind == Json::TRUTH) value.truth() = json.text == "true";
  if (json.kind == Json::TEXT) value.text() = universal(json.text);
  if (!value.is_bound()) value.other() = universal(json.text);
  return value;
}

// `gate` is the key and value that an action at this port has, if any.
string encoded(const Request &request, const string &gate) {
  const string name = Json::quote(utf8(request.content().name())), holding = listed(request.holding());
  const string args = ",\"args\":[" + listed(request.content().args()) + "]";
  string features = listed(request.holding(), ":true");
  if (request.others().size_of() > 0) append(features, listed(request.others(), ":false"));
  switch (request.kind()) {
  case Kind::e__open:
    return "O{\"gate\":" + name + ",\"outputs\":[" + holding + "]}";
  case Kind::e__reset:
    return "R{\"reset\":{\"test\":" + name + ",\"features\":[" + holding + "],\"worker\":0" +
           (request.others().size_of() > 0 ? ",\"inputs\":{" + listed(request.content().args(), &request.others()) + "}"
                                           : "") +
           "}}";
  case Kind::e__action:
    return "Q{\"action\":" + name + args + gate + (holding.empty() ? "" : ",\"given\":[" + holding + "]") + "}";
  case Kind::e__assert:
    return "Q{\"assert\":" + name + args + "}";
  case Kind::e__configure:
    return "Q{\"configure\":{" + features + "}}";
  default:
    return "N";
  }
}

} // namespace

SplcPort::SplcPort(const char *name) : SplcPort_BASE(name), gate("") { FD_ZERO(&watched); }

SplcPort::~SplcPort() = default;

void SplcPort::user_map(const char *) {
  signal(SIGPIPE, SIG_IGN);
  if (TTCN_Runtime::is_mtc()) {
    the_hub.open();
  } else {
    hub.reset(new Link());
    hub->in = hub->out = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(hub->in, reinterpret_cast<const sockaddr *>(&HUB_ADDRESS), sizeof HUB_ADDRESS) != 0) {
      TTCN_error("Cannot reach the MTC's port, which must be mapped first.");
    }
  }
  watch();
}

void SplcPort::user_unmap(const char *) {
  Uninstall_Handler();
  FD_ZERO(&watched);
  hub ? hub->end() : the_hub.shut();
}

void SplcPort::watch() {
  fd_set wanted;
  FD_ZERO(&wanted);
  if (!hub) the_hub.descriptors(wanted);
  if (hub && hub->in >= 0) FD_SET(hub->in, &wanted);
  for (int fd = 0; fd < FD_SETSIZE; fd++) {
    if (FD_ISSET(fd, &wanted) && !FD_ISSET(fd, &watched)) Handler_Add_Fd_Read(fd);
    if (!FD_ISSET(fd, &wanted) && FD_ISSET(fd, &watched)) Handler_Remove_Fd_Read(fd);
  }
  watched = wanted;
}

void SplcPort::outgoing_send(const Request &request) {
  if (!hub) TTCN_error("Only the port of a gate can send.");
  hub->send(encoded(request, static_cast<const char *>(gate)));
  if (request.kind() != Kind::e__open) return;
  const string name = utf8(request.content().name());
  gate = name.empty() ? "" : (",\"gate\":" + Json::quote(name)).c_str();
  // The hub must know every gate before the first output.
  for (string line; !hub->next(line) && hub->fill();) continue;
}

void SplcPort::Handle_Fd_Event_Readable(int fd) {
  if (!hub) {
    the_hub.readable(fd);
    watch();
  } else if (hub->fill()) {
    deliver();
  } else {
    Handler_Remove_Fd_Read(fd);
  }
}

// The hub sends an output as its name and arguments, and an answer as its outcome and remark.
void SplcPort::deliver() {
  for (string line; hub->next(line);) {
    const Json pair = Json::parse(line);
    const Json &first = pair.items.at(0), &second = pair.items.at(1);
    if (first.kind == Json::WHOLE) {
      incoming_message(Answer(Outcome(std::stoi(first.text)), universal(second.text)));
      continue;
    }
    Values args = NULL_VALUE;
    for (const Json &each : second.items) args[args.size_of()] = decoded(each);
    incoming_message(Message(universal(first.text), args));
  }
}

} // namespace Splc
