tests:
  - name: each row becomes a registration
    now: 2027-01-02T08:30:00
    input: {file: samples/registrations.csv}
    expect:
      ehr:
        count: 2
        ignore: MSH-10
        output: |
          MSH|^~\&|CLINIC|GENERAL|EHR|GENERAL|20270102083000-0500||ADT^A04^ADT_A01||P|2.5.1
          EVN|A04|20270102083000-0500
          PID|1||004711^^^GENERAL^MR||Example^Pat||19800214|F
          PV1|1|O
          MSH|^~\&|CLINIC|GENERAL|EHR|GENERAL|20270102083000-0500||ADT^A04^ADT_A01||P|2.5.1
          EVN|A04|20270102083000-0500
          PID|1||004712^^^GENERAL^MR||Sample \T\ Sons, Jr.^Kim||20011130|M
          PV1|1|O

  - name: a bad row fails alone
    input: |
      MRN;Last name;First name;Date of birth;Sex
      004713;Example;Lee;14/02/1980;Male
      004714;Example;Sam;02/14/1980;
    expect:
      ehr:
        - {status: failed, cause: 14/02/1980}
        - fields: {PID-3.1: "004714", PID-8: U}
