<?xml version="1.0" encoding="UTF-8"?>
<!-- Only the parts of a C-CDA document that channels/summaries.yaml reads. -->
<ClinicalDocument xmlns="urn:hl7-org:v3">
  <recordTarget>
    <patientRole>
      <id root="2.16.840.1.113883.19.5" extension="100234"/>
    </patientRole>
  </recordTarget>
  <component>
    <structuredBody>
      <component>
        <section>
          <code code="10160-0" codeSystem="2.16.840.1.113883.6.1"/>
          <entry>
            <substanceAdministration classCode="SBADM" moodCode="EVN">
              <statusCode code="active"/>
              <consumable>
                <manufacturedProduct>
                  <manufacturedMaterial>
                    <code code="6809" codeSystem="2.16.840.1.113883.6.88" displayName="metformin"/>
                  </manufacturedMaterial>
                </manufacturedProduct>
              </consumable>
            </substanceAdministration>
          </entry>
          <entry>
            <substanceAdministration classCode="SBADM" moodCode="EVN">
              <statusCode code="completed"/>
              <consumable>
                <manufacturedProduct>
                  <manufacturedMaterial>
                    <code code="723" codeSystem="2.16.840.1.113883.6.88" displayName="amoxicillin"/>
                  </manufacturedMaterial>
                </manufacturedProduct>
              </consumable>
            </substanceAdministration>
          </entry>
        </section>
      </component>
    </structuredBody>
  </component>
</ClinicalDocument>
