<View>
  <Style>
    .vqax { display: flex; flex-wrap: wrap; gap: 8px 24px; align-items: flex-start; }
    .vqax-photo { flex: 3 1 420px; min-width: 0; }
    .vqax-work { flex: 2 1 280px; min-width: 0; }
    .vqax-hint { opacity: 0.7; }
    .vqax-side { border: 1px solid #8886; border-radius: 6px; padding: 10px 14px; margin-bottom: 10px; font-size: 17px; }
  </Style>
  <Header value="$question" size="3"/>
  <View className="vqax">
    <View className="vqax-photo">
      <Image name="image" value="$image" maxWidth="100%" maxHeight="62vh" zoom="true" zoomControl="true"/>
    </View>
    <View className="vqax-work">
      <Header value="$lead" size="4"/>
      <View className="vqax-side"><Text name="a" value="A: $a"/></View>
      <View className="vqax-side"><Text name="b" value="B: $b"/></View>
      <Choices name="verdict" toName="image" choice="single-radio" required="true">
        <Choice value="A explains it better" alias="a" hotkey="1"/>
        <Choice value="They are equally good" alias="tie" hotkey="2"/>
        <Choice value="B explains it better" alias="b" hotkey="3"/>
      </Choices>
    </View>
  </View>
</View>
