// A test port for Eclipse Titan that speaks splc's adapter protocol: one JSON object to a line.
#pragma once

#include <memory>

#include "Splc.hh"

namespace Splc {

class Link;

// The MTC's port, `adapter`, runs the adapter. Each PTC's port stands for one gate, and reaches it through the MTC's.
class SplcPort : public SplcPort_BASE {
public:
  explicit SplcPort(const char *name = nullptr);
  ~SplcPort() override;

protected:
  void user_map(const char *system_port) override;
  void user_unmap(const char *system_port) override;
  void outgoing_send(const Request &request) override;

private:
  void Handle_Fd_Event_Readable(int fd) override;
  void watch();
  void deliver();

  // To the MTC's port; none in that port itself.
  std::unique_ptr<Link> hub;
  CHARSTRING gate;
  fd_set watched;
};

} // namespace Splc
