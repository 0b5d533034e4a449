# Each weekday morning, a request for the day before's census is left in a folder.
source:
  schedule:
    cron: 30 6 * * mon-fri
time_zone: America/New_York
steps:
  - set:
      var.day: ${format_time(add_time(time($.due), -1, "days"), "%Y-%m-%d")}
  - build:
      json: {report: census, day: "${var.day}"}
destinations:
  requests:
    file:
      path: out/requests/census-${var.day}.json
