<View>
  <Style>
    .vqax { display: flex; flex-wrap: wrap; gap: 8px 24px; align-items: flex-start; }
    .vqax-photo { flex: 3 1 420px; min-width: 0; }
    .vqax-work { flex: 2 1 280px; min-width: 0; }
    .vqax-hint { opacity: 0.7; }
  </Style>
  <Header value="$question" size="3"/>
  <View className="vqax">
    <View className="vqax-work">
      <Header value="Explain this one: $answer" size="5"/>
      <Image name="image" value="$image" maxWidth="100%" maxHeight="42vh" zoom="true" zoomControl="true"/>
    </View>
    <View className="vqax-work">
      <Header value="For contrast: $other_answer" size="5"/>
      <Image name="other_image" value="$other_image" maxWidth="100%" maxHeight="42vh" zoom="true" zoomControl="true"/>
    </View>
  </View>
  <Header value="$lead" size="4"/>
  <TextArea name="explanation" toName="image" rows="2" maxSubmissions="1" editable="true" required="true"
            showSubmitButton="false" placeholder="... say what you see that shows it"/>
  <View className="vqax-hint">
    <Text name="hint" value="Describe only the first photo. Your sentence must make sense without the second."/>
  </View>
</View>
