# Each lab result becomes a row. The table is made here so that the example needs nothing else.
source:
  mllp:
    listen: 127.0.0.1:6675
steps:
  - filter: MSH-9.1 == "ORU"
destinations:
  results:
    steps:
      - split: OBX
    database:
      name: warehouse
      sql: |
        create table if not exists result (
          id integer primary key, control_id text, place text, mrn text, code text, value text,
          reviewed integer default 0, unique (control_id, place));
        insert into result (control_id, place, mrn, code, value) values (:control_id, :place, :mrn, :code, :value)
          on conflict do nothing
      parameters:
        control_id: ${MSH-10}
        place: ${OBR-1}.${OBX-1}
        mrn: ${required(PID-3.1)}
        code: ${OBX-3.1}
        value: ${join(OBX-5[*], "\n")}
