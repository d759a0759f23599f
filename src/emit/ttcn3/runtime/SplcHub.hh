// The adapter's process, and the lines between it and the gates.
//
// Titan runs each component in a process of its own, but there is one adapter. So the MTC's process is a hub: it starts
// the adapter, keeps it from one test case to the next, and has a Unix socket to each PTC. It hands over one output or
// answer at a time, and the next only when the PTC asks for it, so that the MTC sees all gates in the adapter's order.
//
// The file `adapter.args` in the working directory names the adapter: its folder, its program and its arguments, each
// ended by a zero byte. What it prints to standard error goes to `adapter.txt`.
#pragma once

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <string>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

#include "Splc.hh"
#include "SplcJson.hh"

namespace Splc {

using std::string;

// Lines to and from another process.
class Link {
public:
  int in = -1, out = -1;
  string buffer;

  // Takes in what has come. False if the other end has gone.
  bool fill() {
    char chunk[65536];
    ssize_t size = read(in, chunk, sizeof chunk);
    buffer.append(chunk, size > 0 ? size : 0);
    return size > 0 || (size < 0 && (errno == EINTR || errno == EAGAIN));
  }

  bool next(string &line) {
    size_t end = buffer.find('\n');
    if (end == string::npos) return false;
    line = buffer.substr(0, end);
    buffer.erase(0, end + 1);
    return true;
  }

  // If the other end has gone or does not read, the missing answer will show it.
  void send(string line) const {
    line += '\n';
    pollfd room = {out, POLLOUT, 0};
    for (size_t sent = 0; out >= 0 && sent < line.size() && poll(&room, 1, 5000) > 0;) {
      ssize_t size = write(out, line.data() + sent, line.size() - sent);
      if (size < 0 && errno != EINTR && errno != EAGAIN) return;
      sent += size > 0 ? size : 0;
    }
  }

  void end() {
    if (out >= 0 && out != in) close(out);
    if (in >= 0) close(in);
    *this = Link();
  }
};

const sockaddr_un HUB_ADDRESS = [] {
  sockaddr_un address = {};
  address.sun_family = AF_UNIX;
  strcpy(address.sun_path, "hub.socket");
  return address;
}();
const char *const PID_FILE = "adapter.pid";
const size_t LONGEST_LINE = 16 << 20, MOST_WAITING = 10000;

// The adapter's process. It leads a process group, so that whatever it starts can be ended with it.
class Adapter {
public:
  Link link;

  ~Adapter() { end(2000); }

  bool runs() const { return pid > 0; }

  void start() {
    int input[2], output[2];
    if (pipe(input) != 0 || pipe(output) != 0 || (pid = fork()) < 0) TTCN_error("Cannot start the adapter.");
    if (pid == 0) become(input[0], output[1]);
    setpgid(pid, pid);
    close(input[0]);
    close(output[1]);
    link.in = output[0];
    link.out = input[1];
    fcntl(link.out, F_SETFL, O_NONBLOCK);
    if (FILE *file = fopen(PID_FILE, "w")) {
      fprintf(file, "%d\n", static_cast<int>(pid));
      fclose(file);
    }
  }

  // Closes its input, and gives it so many milliseconds to end by itself.
  void end(int patience) {
    if (!runs()) return;
    close(link.out);
    link.out = -1;
    siginfo_t ended = {};
    for (; patience > 0 && waitid(P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid; patience--) {
      usleep(1000);
    }
    kill(-pid, SIGKILL);
    unlink(PID_FILE);
    waitpid(pid, nullptr, 0);
    link.end();
    pid = 0;
  }

private:
  pid_t pid = 0;

  [[noreturn]] static void become(int input, int output) {
    setpgid(0, 0);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(open("adapter.txt", O_WRONLY | O_CREAT | O_APPEND, 0600), STDERR_FILENO);
    for (int fd = STDERR_FILENO + 1; fd < FD_SETSIZE; fd++) close(fd);
    signal(SIGPIPE, SIG_DFL);
    Link file;
    file.in = open("adapter.args", O_RDONLY | O_CLOEXEC);
    while (file.fill()) continue;
    std::vector<char *> words;
    for (char *word = &file.buffer[0]; word < &file.buffer[0] + file.buffer.size(); word += strlen(word) + 1) {
      words.push_back(word);
    }
    words.push_back(nullptr);
    if (words.size() > 2 && chdir(words[0]) == 0) execvp(words[1], &words[1]);
    perror("cannot start the adapter");
    _exit(127);
  }
};

// What a PTC sends starts with a letter: O and its gate and outputs, N for the next line, R and a reset, Q and another
// request.
class Hub {
public:
  void open() {
    unlink(HUB_ADDRESS.sun_path);
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (bind(listener, reinterpret_cast<const sockaddr *>(&HUB_ADDRESS), sizeof HUB_ADDRESS) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
      TTCN_error("Cannot listen for the gates.");
    }
  }

  // An adapter that broke or still owes an answer spoils this test case alone: the next one starts another.
  void shut() {
    if (is_broken || is_asked) adapter.end(0);
    for (Gate &gate : gates) gate.link.end();
    close(listener);
    gates.clear();
    waiting.clear();
    is_broken = is_asked = is_begun = is_handing = false;
  }

  void descriptors(fd_set &set) const {
    FD_SET(listener, &set);
    if (is_begun && !is_broken && waiting.size() < MOST_WAITING) FD_SET(adapter.link.in, &set);
    for (const Gate &gate : gates) {
      if (!gate.has_gone) FD_SET(gate.link.in, &set);
    }
  }

  void readable(int fd) {
    if (fd == listener) {
      gates.emplace_back();
      gates.back().link.in = gates.back().link.out = accept(listener, nullptr, nullptr);
    } else if (fd == adapter.link.in) {
      hear_adapter();
    }
    for (size_t gate = 0; gate < gates.size(); gate++) {
      if (gates[gate].link.in == fd) hear_gate(gate);
    }
    hand_over();
  }

private:
  struct Gate {
    Link link;
    string name;
    std::vector<Json> outputs;
    bool has_gone = false;
  };
  struct Line {
    size_t gate;
    string text;
  };

  Adapter adapter;
  int listener = -1;
  std::vector<Gate> gates;
  std::vector<Line> waiting;
  // The gate of the latest request.
  size_t asker = 0;
  bool is_begun = false, is_asked = false, is_resetting = false, is_handing = false, is_broken = false;

  void hear_gate(size_t gate) {
    gates[gate].has_gone = !gates[gate].link.fill();
    for (string line; gates[gate].link.next(line);) {
      if (line[0] == 'O') {
        const Json opening = Json::parse(line.substr(1));
        gates[gate].name = opening["gate"].text;
        gates[gate].outputs = opening["outputs"].items;
        gates[gate].link.send("");
      } else if (line[0] == 'N') {
        is_handing = false;
      } else if (!is_broken) {
        if (!adapter.runs()) adapter.start();
        asker = gate;
        is_begun = is_asked = true;
        is_resetting = line[0] == 'R';
        adapter.link.send(line.substr(1));
      }
    }
  }

  // An answer goes behind the events that came with it, so that the MTC has those before it sends again.
  void hear_adapter() {
    bool is_open = adapter.link.fill();
    string answer;
    for (string line; !is_broken && adapter.link.next(line);) {
      if (line.find_first_not_of(" \t\r") != string::npos) understand(line, answer);
    }
    if (!answer.empty()) waiting.push_back({asker, answer});
    if (adapter.link.buffer.size() > LONGEST_LINE) broken("the adapter printed a line of over 16 MiB");
    if (!is_open) broken("the adapter has ended");
  }

  void understand(const string &line, string &answer) {
    const Json reply = Json::parse(line);
    const Json &outputs = reply["outputs"];
    if (reply.kind != Json::OBJECT) return broken("the adapter printed a line that is no JSON object: " + line);
    if (reply["error"].exists()) return broken("the adapter reports: " + reply["error"].text);
    // Events before the answer to a reset are left over from the test before.
    if (reply["event"].exists()) return is_resetting ? void() : output(reply, reply["event"]);
    if (!outputs.exists() && reply["ok"].kind != Json::TRUTH && reply["refused"].kind != Json::TRUTH) {
      return broken("the adapter printed a line that is no answer: " + line);
    }
    if (outputs.exists() && outputs.kind != Json::ARRAY) return broken("the adapter's outputs are no list: " + line);
    if (!is_asked) return broken("the adapter answered when nothing was asked");
    is_asked = is_resetting = false;
    for (const Json &each : outputs.items) output(each, each["name"]);
    Outcome::enum_type outcome = reply["ok"].text == "false" ? Outcome::e__wrong : Outcome::e__accepted;
    answer = answered(reply["refused"].text == "true" ? Outcome::e__refused : outcome, reply["saw"].text);
  }

  // An output that names no gate is at the one that has such outputs, and in case of doubt at that of the request.
  size_t gate_of(const Json &wanted, const string &name) const {
    bool is_named = wanted.kind == Json::TEXT && !gates[asker].name.empty();
    for (size_t offset = 0; offset < gates.size(); offset++) {
      size_t gate = (asker + offset) % gates.size();
      if (is_named && gates[gate].name == wanted.text) return gate;
      for (const Json &output : gates[gate].outputs) {
        if (!is_named && output.text == name) return gate;
      }
    }
    return is_named ? gates.size() : asker;
  }

  // An output at no gate of the model gets a name that no template has.
  void output(const Json &message, const Json &name) {
    const Json &args = message["args"], &wanted = message["gate"];
    if (name.kind != Json::TEXT || (args.exists() && args.kind != Json::ARRAY)) {
      return broken("an output of the adapter has no name, or no list of arguments");
    }
    size_t gate = gate_of(wanted, name.text);
    bool is_lost = gate == gates.size();
    string text = Json::quote(is_lost ? name.text + " at the unknown gate '" + wanted.text + "'" : name.text);
    waiting.push_back({is_lost ? asker : gate, "[" + text + "," + (args.exists() ? args.text : "[]") + "]"});
  }

  static string answered(Outcome::enum_type outcome, const string &remark) {
    return "[" + std::to_string(outcome) + "," + Json::quote(remark) + "]";
  }

  void broken(const string &why) {
    if (!is_broken) waiting.push_back({asker, answered(Outcome::e__broken, why.substr(0, 400))});
    is_broken = true;
  }

  void hand_over() {
    if (is_handing || waiting.empty()) return;
    gates[waiting[0].gate].link.send(waiting[0].text);
    waiting.erase(waiting.begin());
    is_handing = true;
  }
};

} // namespace Splc
