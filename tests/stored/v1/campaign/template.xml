<View>
  <Style>
    .vqax { display: flex; flex-wrap: wrap; gap: 8px 24px; align-items: flex-start; }
    .vqax-photo { flex: 3 1 420px; min-width: 0; }
    .vqax-work { flex: 2 1 280px; min-width: 0; }
    .vqax-hint { opacity: 0.7; }
  </Style>
  <Header value="$question" size="3"/>
  <View className="vqax">
    <View className="vqax-photo">
      <Image name="image" value="$image" maxWidth="100%" maxHeight="62vh" zoom="true" zoomControl="true"/>
    </View>
    <View className="vqax-work">
      <Header value="$lead" size="4"/>
      <TextArea name="explanation" toName="image" rows="3" maxSubmissions="1" editable="true" required="true"
                showSubmitButton="false" placeholder="... say what you see that shows it"/>
      <View className="vqax-hint">
        <Text name="hint" value="Name the evidence in one sentence. Skip if the answer is wrong or the photo is missing."/>
      </View>
    </View>
  </View>
</View>
