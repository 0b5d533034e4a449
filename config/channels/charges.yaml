# The day's charges go to billing in one HL7 batch file, which appears at midnight with their count and their sum.
source:
  mllp:
    listen: 127.0.0.1:6666
time_zone: America/New_York
steps:
  - delete: FT1[* number(required(FT1-11.1)) == 0]
  - name: billable
    filter: exists(FT1)
  - renumber: FT1
destinations:
  billing:
    file:
      path: out/billing/charges-${format_time(var.batch_opened, "%Y%m%d")}.hl7
      batch:
        at: "00:00"
        totals:
          var.amount: ${FT1[*]-11.1}
        trailer: BTS|${var.batch_count}||${var.amount}
