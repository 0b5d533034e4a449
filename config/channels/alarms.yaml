# Alarms are picked from a monitor's server-sent events. It needs such a server, so it is switched off.
enabled: false
source:
  http_stream:
    url: https://monitors.example.org/events
steps:
  - filter: meta.event == "alarm"
destinations:
  archive:
    file:
      path: out/alarms/${$.bed}-${meta.id}.json
